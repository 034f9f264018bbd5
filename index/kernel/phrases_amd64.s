#include "textflag.h"

// func findPhrases(found []uint32, codes, entries, text []byte) (size, furthest int)
TEXT ·findPhrases(SB), NOSPLIT, $0-112
	MOVQ found_base+0(FP), DI
	MOVQ found_len+8(FP), CX
	MOVQ codes_base+24(FP), SI
	MOVQ entries_base+48(FP), R8
	MOVQ entries_len+56(FP), R9
	SHRQ $2, R9
	MOVQ text_base+72(FP), R10
	XORL R11, R11
	XORL R12, R12
	XORL BX, BX

loop:
	MOVWLZX    (SI)(BX*2), AX
	CMPQ       AX, R9
	JCC        unknown
	MOVL       (R8)(AX*4), AX
	MOVL       AX, (DI)(BX*4)
	MOVBLZX    AX, DX
	SHRL       $8, AX
	PREFETCHT0 (R10)(AX*1)
	ADDQ       DX, R11
	ADDL       DX, AX
	CMPL       AX, R12
	CMOVLHI    AX, R12
	INCQ       BX
	CMPQ       BX, CX
	JL         loop
	MOVQ       R11, size+96(FP)
	MOVQ       R12, furthest+104(FP)
	RET

unknown:
	MOVQ $-1, size+96(FP)
	MOVQ $0, furthest+104(FP)
	RET

// func copyPhrases(dst []byte, found []uint32, text []byte)
TEXT ·copyPhrases(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ found_base+24(FP), SI
	MOVQ found_len+32(FP), CX
	MOVQ text_base+48(FP), R10

phrase:
	MOVL    (SI), AX
	MOVBLZX AX, DX
	SHRL    $8, AX
	ADDQ    R10, AX
	XORL    BX, BX

stride:
	MOVOU (AX)(BX*1), X0
	MOVOU X0, (DI)(BX*1)
	ADDL  $16, BX
	CMPL  BX, DX
	JCS   stride
	ADDQ  DX, DI
	ADDQ  $4, SI
	DECQ  CX
	JG    phrase
	RET
