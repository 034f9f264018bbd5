#include "textflag.h"

// LAYOUT loads the layout at AX: Y1 shuffle, Y2 shift, Y3 mask, R8 width, R9 half.
#define LAYOUT \
	VMOVDQU      (AX), Y1;   \
	VMOVDQU      32(AX), Y2; \
	MOVQ         64(AX), R8; \
	MOVQ         72(AX), R9; \
	VPBROADCASTD 80(AX), Y3

// NEXT8 unpacks the eight values at SI into Y0 and moves SI past them.
#define NEXT8 \
	VMOVDQU     (SI), X0;               \
	VINSERTI128 $1, (SI)(R9*1), Y0, Y0; \
	VPSHUFB     Y1, Y0, Y0;             \
	VPSRLVD     Y2, Y0, Y0;             \
	VPAND       Y3, Y0, Y0;             \
	ADDQ        R8, SI

// SPREAD copies the 32 bits in AX to every lane of y, whose lower half is x.
#define SPREAD(x, y) \
	VMOVD        AX, x; \
	VPBROADCASTD x, y

// func unpackAVX2(dst []uint32, src *byte, l *layout, add uint32)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-44
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src+24(FP), SI
	MOVQ l+32(FP), AX
	LAYOUT
	MOVL add+40(FP), AX
	SPREAD(X4, Y4)

loop:
	NEXT8
	VPADDD  Y4, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $32, DI
	SUBQ    $8, CX
	JG      loop
	VZEROUPPER
	RET

// func prefixSumAVX2(values []uint32, base uint32)
TEXT ·prefixSumAVX2(SB), NOSPLIT, $0-28
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	MOVL base+24(FP), AX
	SPREAD(X2, Y2)
	MOVL $7, AX
	SPREAD(X3, Y3)

loop:
	VMOVDQU    (DI), Y0
	VPSLLDQ    $4, Y0, Y1
	VPADDD     Y1, Y0, Y0
	VPSLLDQ    $8, Y0, Y1
	VPADDD     Y1, Y0, Y0         // sums within each half
	VPSHUFD    $0xff, Y0, Y1
	VPERM2I128 $0x08, Y1, Y1, Y1  // the lower half's total, in the upper half
	VPADDD     Y1, Y0, Y0
	VPERMD     Y0, Y3, Y1         // the total of all eight
	VPADDD     Y2, Y0, Y0
	VPADDD     Y1, Y2, Y2
	VMOVDQU    Y0, (DI)
	ADDQ       $32, DI
	SUBQ       $8, CX
	JG         loop
	VZEROUPPER
	RET

// WITHIN sets each lane of y whose next value, less Y4, is at most Y5 as an unsigned number.
#define WITHIN(y) \
	NEXT8;               \
	VPSUBD   Y4, Y0, Y0; \
	VPMINUD  Y5, Y0, y;  \
	VPCMPEQD Y0, y, y

// MASK32 leaves in r a bit for each of the next 32 values. Y10 undoes the interleaving of the packs.
#define MASK32(r) \
	WITHIN(Y6);            \
	WITHIN(Y7);            \
	WITHIN(Y8);            \
	WITHIN(Y9);            \
	VPACKSSDW Y7, Y6, Y6;  \
	VPACKSSDW Y9, Y8, Y8;  \
	VPACKSSWB Y8, Y6, Y6;  \
	VPERMD    Y6, Y10, Y6; \
	VPMOVMSKB Y6, r

// func keepRangeAVX2(words []uint64, src *byte, l *layout, lo, span uint32)
TEXT ·keepRangeAVX2(SB), NOSPLIT, $0-48
	MOVQ      words_base+0(FP), DI
	MOVQ      words_len+8(FP), CX
	MOVQ      src+24(FP), SI
	MOVQ      l+32(FP), AX
	LAYOUT
	MOVL      lo+40(FP), AX
	SPREAD(X4, Y4)
	MOVL      span+44(FP), AX
	SPREAD(X5, Y5)
	MOVQ      $0x0703060205010400, AX
	VMOVQ     AX, X10
	VPMOVZXBD X10, Y10

loop:
	CMPQ (DI), $0
	JEQ  skip
	MASK32(AX)
	MASK32(BX)
	SHLQ $32, BX
	ORQ  BX, AX
	ANDQ AX, (DI)

next:
	ADDQ $8, DI
	DECQ CX
	JG   loop
	VZEROUPPER
	RET

skip:
	LEAQ (SI)(R8*8), SI
	JMP  next

// func intersectAVX2(at *int32, docs *uint32, wanted []uint32)
TEXT ·intersectAVX2(SB), NOSPLIT, $0-40
	MOVQ at+0(FP), DI
	MOVQ docs+8(FP), SI
	MOVQ wanted_base+16(FP), DX
	MOVQ wanted_len+24(FP), CX
	XORQ BX, BX
	MOVL $-1, R8

loop:
	MOVL (DX), AX

advance:
	CMPL 28(SI)(BX*4), AX
	JCC  compare
	ADDQ $8, BX
	JMP  advance

compare:
	VPBROADCASTD (DX), Y0
	VPCMPEQD     (SI)(BX*4), Y0, Y0
	VMOVMSKPS    Y0, AX
	TZCNTL       AX, AX             // sets the carry if no lane is equal
	LEAL         (AX)(BX*1), AX
	CMOVLCS      R8, AX
	MOVL         AX, (DI)
	ADDQ         $4, DI
	ADDQ         $4, DX
	DECQ         CX
	JG           loop
	VZEROUPPER
	RET

// func scoreAVX2(scores []float32, docs, freqs *uint32, norms *byte, inverse *[256]float32, last uint32, weight float32)
TEXT ·scoreAVX2(SB), NOSPLIT, $0-64
	MOVQ scores_base+0(FP), DI
	MOVQ scores_len+8(FP), CX
	MOVQ docs+24(FP), SI
	MOVQ freqs+32(FP), DX
	MOVQ norms+40(FP), R8
	MOVQ inverse+48(FP), R9
	MOVL last+56(FP), AX
	SPREAD(X4, Y4)
	MOVL weight+60(FP), AX
	SPREAD(X5, Y5)
	MOVL $0xff, AX
	SPREAD(X6, Y6)
	MOVL $0x3f800000, AX       // 1.0
	SPREAD(X7, Y7)
	XORQ BX, BX

loop:
	VPMINUD    (SI)(BX*4), Y4, Y0
	VPCMPEQD   Y2, Y2, Y2
	VPXOR      Y1, Y1, Y1
	VPGATHERDD Y2, (R8)(Y0*1), Y1
	VPAND      Y6, Y1, Y1
	VPCMPEQD   Y2, Y2, Y2
	VPXOR      Y0, Y0, Y0
	VGATHERDPS Y2, (R9)(Y1*4), Y0
	VCVTDQ2PS  (DX)(BX*4), Y1
	VMULPS     Y1, Y0, Y0
	VADDPS     Y7, Y0, Y0
	VDIVPS     Y0, Y5, Y0
	VSUBPS     Y0, Y5, Y0
	VMOVUPS    Y0, (DI)(BX*4)
	ADDQ       $8, BX
	CMPQ       BX, CX
	JL         loop
	VZEROUPPER
	RET

// LOWEST stores the lowest set bit of AX, counted from R10, and clears it. With none it stores something.
#define LOWEST(at) \
	TZCNTQ AX, DX;     \
	ADDL   R10, DX;    \
	MOVL   DX, at(DI); \
	BLSRQ  AX, AX

// BYTE8 stores the set bits of one byte at SI, counted from Y1, and moves DI and Y1 on.
#define BYTE8(at) \
	MOVBLZX   at(SI), DX;     \
	VPMOVZXBD (R8)(DX*8), Y0; \
	VPADDD    Y1, Y0, Y0;     \
	VMOVDQU   Y0, (DI);       \
	POPCNTL   DX, DX;         \
	LEAQ      (DI)(DX*4), DI; \
	VPADDD    Y2, Y1, Y1

// func expandAVX2(dst *uint32, words []uint64, table *[256]uint64, base uint32) int
TEXT ·expandAVX2(SB), NOSPLIT, $0-56
	MOVQ dst+0(FP), DI
	MOVQ words_base+8(FP), SI
	MOVQ words_len+16(FP), CX
	MOVQ table+32(FP), R8
	MOVL base+40(FP), R10
	MOVL $8, AX
	SPREAD(X2, Y2)

loop:
	MOVQ    (SI), AX
	POPCNTQ AX, BX
	CMPQ    BX, $4
	JG      many
	LOWEST(0)
	LOWEST(4)
	LOWEST(8)
	LOWEST(12)
	LEAQ    (DI)(BX*4), DI
	JMP     next

many:
	MOVL R10, AX
	SPREAD(X1, Y1)
	BYTE8(0)
	BYTE8(1)
	BYTE8(2)
	BYTE8(3)
	BYTE8(4)
	BYTE8(5)
	BYTE8(6)
	BYTE8(7)

next:
	ADDL $64, R10
	ADDQ $8, SI
	DECQ CX
	JG   loop
	SUBQ dst+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+48(FP)
	VZEROUPPER
	RET

// func expandAVX512(dst *uint32, words []uint64, places *[64]byte, base uint32) int
TEXT ·expandAVX512(SB), NOSPLIT, $0-56
	MOVQ         dst+0(FP), DI
	MOVQ         words_base+8(FP), SI
	MOVQ         words_len+16(FP), CX
	MOVQ         places+32(FP), AX
	VMOVDQU8     (AX), Z3
	MOVL         base+40(FP), AX
	VPBROADCASTD AX, Z1
	MOVL         $64, AX
	VPBROADCASTD AX, Z2

word:
	KMOVQ       (SI), K1
	POPCNTQ     (SI), BX
	VMOVDQA64   Z3, Z0
	VPCOMPRESSB Z3, K1, Z0
	MOVQ        DI, DX
	LEAQ        (DI)(BX*4), DI

sixteen:
	VPMOVZXBD X0, Z4
	VPADDD    Z1, Z4, Z4
	VMOVDQU32 Z4, (DX)
	ADDQ      $64, DX
	CMPQ      DX, DI
	JCC       next
	VALIGND   $4, Z0, Z0, Z0
	JMP       sixteen

next:
	VPADDD Z2, Z1, Z1
	ADDQ   $8, SI
	DECQ   CX
	JG     word
	SUBQ   dst+0(FP), DI
	SHRQ   $2, DI
	MOVQ   DI, ret+48(FP)
	VZEROUPPER
	RET

// func selectAboveAVX2(toDocs *uint32, toScores *float32, docs []uint32, scores *float32, table *[256]uint64, floor float32) int
TEXT ·selectAboveAVX2(SB), NOSPLIT, $0-72
	MOVQ toDocs+0(FP), DI
	MOVQ toScores+8(FP), R9
	MOVQ docs_base+16(FP), SI
	MOVQ docs_len+24(FP), CX
	MOVQ scores+40(FP), DX
	MOVQ table+48(FP), R8
	MOVL floor+56(FP), AX
	SPREAD(X3, Y3)
	XORQ BX, BX
	MOVL $8, R11

loop:
	VMOVUPS   (DX), Y0
	VCMPPS    $0x1d, Y3, Y0, Y1 // at least
	VMOVMSKPS Y1, AX
	MOVQ      CX, R10
	CMPQ      R10, R11
	CMOVQGT   R11, R10
	BZHIL     R10, AX, AX       // no lanes beyond the end
	VPMOVZXBD (R8)(AX*8), Y1
	VPERMD    (SI), Y1, Y2
	VPERMPS   Y0, Y1, Y0
	VMOVDQU   Y2, (DI)(BX*4)
	VMOVUPS   Y0, (R9)(BX*4)
	POPCNTL   AX, AX
	ADDQ      AX, BX
	ADDQ      $32, SI
	ADDQ      $32, DX
	SUBQ      $8, CX
	JG        loop
	MOVQ      BX, ret+64(FP)
	VZEROUPPER
	RET

// COMBINE applies op to the 512 bytes of the windows at DI and SI, into the first.
#define COMBINE(op) \
	XORQ    BX, BX;               \
loop:                             \
	VMOVDQU (SI)(BX*1), Y0;       \
	VMOVDQU 32(SI)(BX*1), Y1;     \
	op      (DI)(BX*1), Y0, Y0;   \
	op      32(DI)(BX*1), Y1, Y1; \
	VMOVDQU Y0, (DI)(BX*1);       \
	VMOVDQU Y1, 32(DI)(BX*1);     \
	ADDQ    $64, BX;              \
	CMPQ    BX, $512;             \
	JL      loop;                 \
	VZEROUPPER;                   \
	RET

// func andAVX2(b, o *Bits)
TEXT ·andAVX2(SB), NOSPLIT, $0-16
	MOVQ b+0(FP), DI
	MOVQ o+8(FP), SI
	COMBINE(VPAND)

// func andNotAVX2(b, o *Bits)
TEXT ·andNotAVX2(SB), NOSPLIT, $0-16
	MOVQ b+0(FP), DI
	MOVQ o+8(FP), SI
	COMBINE(VPANDN)

// func orAVX2(b, o *Bits)
TEXT ·orAVX2(SB), NOSPLIT, $0-16
	MOVQ b+0(FP), DI
	MOVQ o+8(FP), SI
	COMBINE(VPOR)

// FAIL_FOUR sets the low four bits of r to whether each of four numbers is outside the range or in the gap.
#define FAIL_FOUR(at, r) \
	VMOVDQU   at(SI)(BX*1), Y0; \
	VPSUBQ    Y4, Y0, Y1;       \
	VPSUBD    Y6, Y0, Y0;       \
	VPCMPGTQ  Y5, Y1, Y1;       \
	VPCMPGTD  Y0, Y7, Y0;       \
	VPSLLQ    $32, Y0, Y0;      \
	VPOR      Y1, Y0, Y0;       \
	VMOVMSKPD Y0, r

// func failWideAVX2(src *byte, lo, span uint64, gapFrom, gap uint32) uint64
TEXT ·failWideAVX2(SB), NOSPLIT, $0-40
	MOVQ         src+0(FP), SI
	VPBROADCASTQ lo+8(FP), Y4
	VPBROADCASTQ span+16(FP), Y5
	MOVL         gapFrom+24(FP), AX
	VMOVD        AX, X6
	VPBROADCASTD X6, Y6
	MOVL         gap+28(FP), AX
	VMOVD        AX, X7
	VPBROADCASTD X7, Y7
	XORL         BX, BX
	XORL         AX, AX

eight:
	FAIL_FOUR(0, CX)
	FAIL_FOUR(32, DX)
	SHLL $4, DX
	ORL  DX, CX
	ORQ  CX, AX
	RORQ $8, AX
	ADDQ $64, BX
	CMPQ BX, $512
	JL   eight
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET
