package engine

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"os"
)

// The root file is a bolt database, whose pages have no checksums. Bolt trusts their offsets: a wrong one reads other
// memory, or frees a page that is in use and then panics with its lock held. These are the facts of its format.
const (
	boltHeader  = 16 // a page's id, kind, number of elements and number of further pages
	boltElement = 16
	boltMetaSum = 72 // where a meta page's checksum is

	branchPage, leafPage, freeListPage = 0x01, 0x02, 0x10
)

var native = binary.NativeEndian

// A boltWalk claims each page that it meets.
type boltWalk struct {
	file     []byte
	pageSize uint64
	pages    uint64
	claimed  map[uint64]bool
}

// soundRoot reports whether the pages of a root file make a tree, in order and within bounds, that shares none with
// the free list. What the tree says is for verifySnapshot to check.
func soundRoot(file []byte) bool {
	meta, pageSize := boltMeta(file), uint64(os.Getpagesize())
	if meta != nil {
		pageSize = uint64(native.Uint32(meta[24:]))
	}
	second := boltMeta(file[min(pageSize, uint64(len(file))):])
	if meta == nil || second != nil && native.Uint64(second[64:]) > native.Uint64(meta[64:]) { // the later transaction
		meta = second
	}
	if meta == nil || pageSize < boltMetaSum {
		return false
	}
	w := boltWalk{file, pageSize, native.Uint64(meta[56:]), map[uint64]bool{0: true, 1: true}}
	return w.freeList(w.page(native.Uint64(meta[48:]))) && w.tree(w.page(native.Uint64(meta[32:])), new(boltOrder))
}

// boltMeta returns the page if it is a whole meta page.
func boltMeta(page []byte) []byte {
	if len(page) < boltMetaSum+8 {
		return nil
	}
	sum := fnv.New64a()
	if _, _ = sum.Write(page[boltHeader:boltMetaSum]); sum.Sum64() != native.Uint64(page[boltMetaSum:]) {
		return nil
	}
	return page
}

func (w *boltWalk) claim(id uint64) bool {
	free := id < w.pages && !w.claimed[id]
	w.claimed[id] = true
	return free
}

// page claims a page with those that it runs on into, and returns their bytes, or nil.
func (w *boltWalk) page(id uint64) []byte {
	inFile := uint64(len(w.file)) / w.pageSize
	if id >= inFile {
		return nil
	}
	page := w.file[id*w.pageSize:]
	end := id + 1 + uint64(native.Uint32(page[12:]))
	for next := id; next < end; next++ {
		if next >= inFile || !w.claim(next) || native.Uint64(page) != id {
			return nil
		}
	}
	return page[:(end-id)*w.pageSize]
}

func (w *boltWalk) freeList(page []byte) bool {
	if page == nil || native.Uint16(page[8:]) != freeListPage {
		return false
	}
	count, ids := uint64(native.Uint16(page[10:])), page[boltHeader:]
	if count == 0xffff {
		count, ids = native.Uint64(ids), ids[8:]
	}
	for i := range count {
		if i >= uint64(len(ids)/8) || !w.claim(native.Uint64(ids[8*i:])) {
			return false
		}
	}
	return true
}

// A boltOrder follows a bucket's keys. Only a branch's key may come again, as the first below it.
type boltOrder struct {
	last     []byte
	repeated bool
}

func (o *boltOrder) next(key []byte, branch bool) bool {
	order := bytes.Compare(o.last, key)
	ok := order < 0 || order == 0 && o.repeated
	o.last, o.repeated = key, branch
	return ok
}

func (w *boltWalk) tree(page []byte, order *boltOrder) bool {
	if len(page) < boltHeader {
		return false
	}
	kind, count := native.Uint16(page[8:]), int(native.Uint16(page[10:]))
	if kind != leafPage && (kind != branchPage || count == 0) || len(page) < boltHeader+count*boltElement {
		return false
	}
	for i := range count {
		e := page[boltHeader+i*boltElement:]
		field := func(n int) uint64 { return uint64(native.Uint32(e[4*n:])) }
		key, value, end := field(0), field(0)+field(1), field(0)+field(1)
		if kind == leafPage {
			key, value, end = field(1), field(1)+field(2), field(1)+field(2)+field(3)
		}
		switch {
		case end > uint64(len(e)) || key < uint64((count-i)*boltElement) || !order.next(e[key:value], kind == branchPage),
			kind == branchPage && !w.tree(w.page(native.Uint64(e[8:])), order),
			kind == leafPage && field(0)&1 != 0 && !w.bucket(e[value:end]):
			return false
		}
	}
	return true
}

// bucket walks a bucket within a bucket. A small one has its one leaf in place.
func (w *boltWalk) bucket(value []byte) bool {
	if len(value) < boltHeader {
		return false
	}
	if root := native.Uint64(value); root != 0 {
		return w.tree(w.page(root), new(boltOrder))
	}
	return w.tree(value[boltHeader:], new(boltOrder))
}
