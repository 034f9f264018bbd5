//go:build !amd64

package kernel

var countBelow = countBelowGo
