package segment

import "encoding/binary"

// groupSize is how many strings follow each other, each coded against the one before, until one is written whole.
const groupSize = 16

// appendCoded appends s as the length that it shares with previous, and the rest. Both lengths take one byte
// between them if they are under 15; a 15 says that more follows as a uvarint.
func appendCoded(dst, previous, s []byte) []byte {
	shared := 0
	for limit := min(len(previous), len(s)); shared < limit && previous[shared] == s[shared]; {
		shared++
	}
	rest := len(s) - shared
	dst = append(dst, byte(min(shared, 15)<<4|min(rest, 15)))
	if shared >= 15 {
		dst = binary.AppendUvarint(dst, uint64(shared-15))
	}
	if rest >= 15 {
		dst = binary.AppendUvarint(dst, uint64(rest-15))
	}
	return append(dst, s[shared:]...)
}

// readCoded is the inverse of appendCoded, from b[at:]. It also returns the place after the string.
func readCoded(b []byte, at int) (shared int, rest []byte, next int) {
	shared, size := int(b[at]>>4), int(b[at]&15)
	at++
	var more uint64
	if shared == 15 {
		more, at = uvarint(b, at)
		shared += int(more)
	}
	if size == 15 {
		more, at = uvarint(b, at)
		size += int(more)
	}
	return shared, b[at : at+size], at + size
}

// listMeta locates a string for each document. A list of nothing but empty strings takes no space.
type listMeta struct {
	Groups, Data span
}

type list struct {
	groups []uint64 // where each starts in data
	data   []byte
}

func (m *listMeta) load(p part) list {
	return list{groups: asSlice[uint64](p.exact(m.Groups)), data: p.exact(m.Data)}
}

func (l *list) appendAt(dst []byte, i uint32) []byte {
	c := listCursor{list: l, buf: dst, begin: len(dst)}
	c.seek(i)
	return c.buf
}

// A listCursor reads a list, quickest in order. The current string is buf[begin:].
type listCursor struct {
	*list
	buf   []byte
	begin int
	next  uint32 // the string that starts at data[at]
	at    int
}

func (c *listCursor) seek(i uint32) []byte {
	if c.groups == nil {
		return nil
	}
	if i < c.next || i/groupSize != c.next/groupSize {
		c.next, c.at = i/groupSize*groupSize, int(c.groups[i/groupSize])
	}
	for ; c.next <= i; c.next++ {
		shared, rest, at := readCoded(c.data, c.at)
		c.buf, c.at = append(c.buf[:c.begin+shared], rest...), at
	}
	return c.buf[c.begin:]
}

type listWriter struct {
	groups []uint64
	outflow
	previous []byte
	n        int
	blanks   int // that have come first, and are not written unless something follows
}

func (w *listWriter) add(s []byte) {
	if w.n == 0 && len(s) == 0 {
		w.blanks++
		return
	}
	for ; w.blanks > 0; w.blanks-- {
		w.write(nil)
	}
	w.write(s)
}

func (w *listWriter) write(s []byte) {
	if w.n%groupSize == 0 {
		w.spill()
		w.groups, w.previous = append(w.groups, w.size()), w.previous[:0]
	}
	w.data = appendCoded(w.data, w.previous, s)
	w.previous = append(w.previous[:0], s...)
	w.n++
}

func (w *listWriter) finish(s *sink) listMeta {
	if w.n == 0 {
		return listMeta{}
	}
	return listMeta{Data: w.outflow.finish(s), Groups: s.put(asBytes(w.groups))}
}
