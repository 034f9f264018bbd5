package client

import (
	"bytes"
	"cmp"
	"fmt"
)

// Scroll shows read each page of a search of the index, for as long as it wants more.
func (s Server) Scroll(body string, read func(page []byte) (more bool, _ error)) error {
	page, err := s.Call("POST", "/_search?scroll=5m", []byte(body))
	for err == nil {
		_, after, _ := bytes.Cut(page, []byte(`"_scroll_id":"`))
		id, _, _ := bytes.Cut(after, []byte(`"`))
		if more, err := read(page); !more || err != nil {
			_, failed := s.Root().Call("DELETE", "/_search/scroll", fmt.Appendf(nil, `{"scroll_id":%q}`, id))
			return cmp.Or(err, failed)
		}
		page, err = s.Root().Append(page[:0], "POST", "/_search/scroll", fmt.Appendf(nil, `{"scroll":"5m","scroll_id":%q}`, id))
	}
	return err
}
