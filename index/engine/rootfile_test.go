package engine

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// boltHistory shows the file after each of some random transactions, which make buckets of every shape.
func boltHistory(t testing.TB, steps int, each func(file []byte)) {
	path := filepath.Join(t.TempDir(), rootFile)
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true})
	must(t, err)
	defer func() { must(t, db.Close()) }()
	random := rand.New(rand.NewPCG(3, 4))
	for range steps {
		file, err := os.ReadFile(path)
		must(t, err)
		each(file)
		must(t, db.Update(func(tx *bolt.Tx) error {
			outer, err := tx.CreateBucketIfNotExists(fmt.Append(nil, random.IntN(3)))
			must(t, err)
			name := fmt.Append(nil, random.IntN(4))
			b, err := outer.CreateBucketIfNotExists(name)
			must(t, err)
			for range random.IntN(1 << random.IntN(9)) {
				if key := fmt.Append(nil, random.IntN(300)); random.IntN(3) == 0 {
					must(t, b.Delete(key))
				} else {
					must(t, b.Put(key, make([]byte, random.IntN(1<<random.IntN(14)))))
				}
			}
			if random.IntN(10) == 0 {
				return outer.DeleteBucket(name)
			}
			return nil
		}))
	}
}

func TestWhateverBoltWritesIsSound(t *testing.T) {
	boltHistory(t, 150, func(file []byte) {
		if !soundRoot(file) {
			t.Fatalf("refused a file of %d bytes", len(file))
		}
	})
}

func TestDamagedPageHeadersNeverReachBolt(t *testing.T) {
	s, _ := flushedShard(t)
	whole, refused := readFiles(t, s.opts.Dir)[rootFile], 0
	for page := 2 * os.Getpagesize(); page < len(whole); page += os.Getpagesize() {
		for _, at := range []int{0, 10, 12, 19, 23} { // its id, its elements, its further pages and the first offset
			flipped := slices.Clone(whole)
			if flipped[page+at] ^= 0x10; whole[page] != 0 && openDamaged(t, s, rootFile, flipped) != nil {
				refused++
			}
		}
	}
	if refused < 10 {
		t.Errorf("refused only %d", refused)
	}
}

func FuzzSoundRoot(f *testing.F) {
	boltHistory(f, 3, func(file []byte) { f.Add(file) })
	f.Fuzz(func(t *testing.T, file []byte) {
		if soundRoot(file) && len(file) < 4*boltMetaSum {
			t.Fatal("accepted a file that has no room for four pages")
		}
	})
}
