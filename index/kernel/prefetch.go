package kernel

import "unsafe"

// Prefetch starts to bring values into the processor's cache, and does not wait for them.
func Prefetch[T any](values []T) {
	if len(values) > 0 {
		prefetch(unsafe.Pointer(&values[0]), uintptr(len(values))*unsafe.Sizeof(values[0]))
	}
}
