#include "textflag.h"

// SQUARES turns the lanes of Y0 into doubles with convert, adds their squares to Y2 and Y3, and goes on to the next step.
#define SQUARES(convert, label) \
	VEXTRACTI128 $1, Y0, X1; \
	convert      X0, Y0;     \
	convert      X1, Y1;     \
	VMULPD       Y0, Y0, Y0; \
	VMULPD       Y1, Y1, Y1; \
	VADDPD       Y0, Y2, Y2; \
	VADDPD       Y1, Y3, Y3; \
	ADDQ         $32, SI;    \
	SUBQ         $8, CX;     \
	JG           label

// func sumSquaresAVX2(lanes *[8]float64, values *uint32, n int, add uint32, floats bool)
TEXT ·sumSquaresAVX2(SB), NOSPLIT, $0-29
	MOVQ         lanes+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVL         add+24(FP), AX
	VMOVD        AX, X4
	VPBROADCASTD X4, Y4
	VPXOR        Y2, Y2, Y2
	VPXOR        Y3, Y3, Y3
	CMPB         floats+28(FP), $0
	JEQ          integers

reals:
	VPADDD (SI), Y4, Y0
	VPSRAD $31, Y0, Y1
	VPXOR  Y1, Y0, Y0
	SQUARES(VCVTPS2PD, reals)
	JMP    done

integers:
	VPADDD (SI), Y4, Y0
	SQUARES(VCVTDQ2PD, integers)

done:
	VMOVDQU Y2, (DI)
	VMOVDQU Y3, 32(DI)
	VZEROUPPER
	RET
