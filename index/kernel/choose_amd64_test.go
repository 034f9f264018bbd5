package kernel

import "testing"

func TestAVX2AgreesWhereAVX512WouldBeChosen(t *testing.T) {
	defer func(was bool) { hasAVX512 = was }(hasAVX512)
	hasAVX512 = false
	TestExpandAndSelectAgreeWithTheirTwins(t)
}
