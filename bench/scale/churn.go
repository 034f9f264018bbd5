package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
	"github.com/sinan-search/sinan/bench/internal/gauge"
)

const ninths = 9

// churn replaces random documents at -rate or as fast as it can, and watches the size of the node's whole data folder.
func churn(b *bench) (missed []string, _ error) {
	stats, err := b.stats("fs")
	if err != nil || len(stats.FS.Data) == 0 {
		return nil, errors.Join(errors.New("the node names no data folder"), err)
	}
	used := func() int { return folderSize(stats.FS.Data[0].Path) }
	if _, err := b.load(1); err != nil {
		return nil, err
	}
	before := used()
	if before == 0 {
		return nil, fmt.Errorf("cannot read the node's data folder, %s", stats.FS.Data[0].Path)
	}
	var updates atomic.Int64
	start := time.Now()
	stop := gauge.Watch(100*time.Millisecond, used)
	took, err := b.index.Stream("", func(i int, spare []byte) []byte {
		if *rate > 0 {
			time.Sleep(time.Until(start.Add(time.Duration(i*client.BulkDocs) * time.Second / time.Duration(*rate))))
		}
		if *duration > 0 && time.Since(start) > *duration || *duration == 0 && i*client.BulkDocs >= *turnovers*len(b.lines) {
			return nil
		}
		bulk := spare[:0]
		for range client.BulkDocs {
			id := rand.IntN(len(b.lines))
			bulk = client.AppendIndex(bulk, id, b.lines[id])
		}
		updates.Add(client.BulkDocs)
		return bulk
	})
	sizes := stop()
	if err != nil {
		return nil, err
	}
	if len(sizes) < ninths {
		return nil, errors.New("the updates ended too soon to show a trend")
	}
	if _, err := b.index.Settle(); err != nil {
		return nil, err
	}
	fmt.Printf("%d updates of %d documents, %.1f turnovers, took %.0f s. The data folder held %d MB before, and %d MB after a flush.\n\n",
		updates.Load(), len(b.lines), float64(updates.Load())/float64(len(b.lines)), took.Seconds(), before/1e6, used()/1e6)
	fmt.Println("| until, s | least MB | most MB |\n| --- | --- | --- |")
	for i := range ninths {
		part := sizes[i*len(sizes)/ninths : (i+1)*len(sizes)/ninths]
		fmt.Printf("| %.0f | %d | %d |\n", took.Seconds()*float64(i+1)/ninths, slices.Min(part)/1e6, slices.Max(part)/1e6)
	}
	fmt.Println()
	if late := 2 * len(sizes) / 3; 10*slices.Max(sizes[late:]) > 11*slices.Max(sizes[:late]) {
		missed = append(missed, "disk use, which still grows")
	}
	return missed, b.index.Holds(len(b.lines))
}

// folderSize passes over files that vanish as it walks.
func folderSize(path string) (bytes int) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += int(info.Size())
			}
		}
		return nil
	})
	return bytes
}
