#include "textflag.h"

// EDGE loads the edge at an offset from DX into every lane of y, with its highest bit flipped, and clears its count.
#define EDGE(at, y, count) \
	VPBROADCASTD at(DX), y; \
	VPXOR        Y4, y, y;  \
	VPXOR        count, count, count

// BELOW counts the lanes of Y0 that are below the edge.
#define BELOW(edge, count) \
	VPCMPGTD Y0, edge, Y5; \
	VPSUBD   Y5, count, count

// The comparison is signed, so both sides have their highest bit flipped, which Y4 holds.
// func countBelowAVX2(counts *[4]uint32, src *byte, l *layout, n int, edges *[4]uint32)
TEXT ·countBelowAVX2(SB), NOSPLIT, $0-40
	MOVQ         counts+0(FP), DI
	MOVQ         src+8(FP), SI
	MOVQ         l+16(FP), AX
	MOVQ         n+24(FP), CX
	MOVQ         edges+32(FP), DX
	VMOVDQU      (AX), Y1
	VMOVDQU      32(AX), Y2
	MOVQ         64(AX), R8
	MOVQ         72(AX), R9
	VPBROADCASTD 80(AX), Y3
	VPCMPEQD     Y4, Y4, Y4
	VPSLLD       $31, Y4, Y4
	EDGE(0, Y6, Y10)
	EDGE(4, Y7, Y11)
	EDGE(8, Y8, Y12)
	EDGE(12, Y9, Y13)
	CMPQ         R8, $32
	JEQ          whole

	// Narrower values never have that bit, so the edges are turned back, and held below it.
	VPCMPEQD Y5, Y5, Y5
	VPADDD   Y4, Y5, Y5

#define NARROW(y) \
	VPXOR   Y4, y, y; \
	VPMINUD Y5, y, y

	NARROW(Y6)
	NARROW(Y7)
	NARROW(Y8)
	NARROW(Y9)

packed:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(R9*1), Y0, Y0
	VPSHUFB     Y1, Y0, Y0
	VPSRLVD     Y2, Y0, Y0
	VPAND       Y3, Y0, Y0
	ADDQ        R8, SI
	BELOW(Y6, Y10)
	BELOW(Y7, Y11)
	BELOW(Y8, Y12)
	BELOW(Y9, Y13)
	SUBQ        $8, CX
	JG          packed
	JMP         done

whole:
	VPXOR (SI), Y4, Y0
	ADDQ  $32, SI
	BELOW(Y6, Y10)
	BELOW(Y7, Y11)
	BELOW(Y8, Y12)
	BELOW(Y9, Y13)
	SUBQ  $8, CX
	JG    whole

done:
	VPHADDD      Y11, Y10, Y10
	VPHADDD      Y13, Y12, Y12
	VPHADDD      Y12, Y10, Y10
	VEXTRACTI128 $1, Y10, X0
	VPADDD       X0, X10, X0
	VMOVDQU      X0, (DI)
	VZEROUPPER
	RET
