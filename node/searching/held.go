package searching

import "context"

// HeldIndices returns the UUIDs of the indices that have a scroll or a point in time open, on any node that answers.
func (s *Service) HeldIndices(ctx context.Context) map[string]bool {
	held := map[string]bool{}
	for _, p := range []purpose{forScroll, forPoint} {
		found, _ := askAll(ctx, s, holdsCall, holdsRequest{Purpose: p, Anyone: true}) // it fails only as ctx ends
		for _, h := range found {
			for _, seat := range h.Seats {
				held[seat.Shard.UUID] = true
			}
		}
	}
	return held
}
