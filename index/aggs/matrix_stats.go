package aggs

import (
	"cmp"
	"math"
	"slices"

	"github.com/sinan-search/sinan/index/mapping"
	"github.com/sinan-search/sinan/internal/jsonx"
)

// maxMatrixFields bounds a matrix, which grows with their square.
const maxMatrixFields = 100

func init() {
	registerMetric("matrix_stats", func(r *Request, n *node, o *jsonx.Object) kind {
		o.ErrorType = "parsing_exception"
		a := &matrixStats{mode: o.Choice("mode", "avg", "min", "max", "sum", "median")}
		fields, missing := o.Strings("fields"), newOptions("missing", o.Value("missing"))
		if len(fields) == 0 || len(fields) > maxMatrixFields {
			badOption(o, "[fields] of [%s] must list from 1 to %d fields", n.name, maxMatrixFields)
			return a
		}
		for _, field := range inHashOrder(fields) {
			s := r.addSource(n.typ, needsNumbers)
			if s.field, s.unmapped = field, mapping.Double; missing.Value(field) != nil {
				s.missing = new(missing.String(field, ""))
			}
			a.sources = append(a.sources, s)
		}
		o.Fail(missing.Finish())
		return a
	})
}

// inHashOrder orders distinct names as a Java HashMap lists them. Programs read Elasticsearch's list by position.
func inHashOrder(names []string) (ordered []string) {
	slots := uint32(16)
	for len(names) > int(slots/4*3) {
		slots *= 2
	}
	place := func(name string) (hash uint32) {
		for _, r := range name {
			hash = 31*hash + uint32(r)
		}
		return (hash ^ hash>>16) % slots
	}
	for _, name := range names {
		if !slices.Contains(ordered, name) {
			ordered = append(ordered, name)
		}
	}
	slices.SortStableFunc(ordered, func(a, b string) int { return cmp.Compare(place(a), place(b)) })
	return ordered
}

// matrixStats is the moments of several fields and how they vary together, in the documents that have them all.
// Its Sums are a moments.
type matrixStats struct {
	sources []*source
	mode    string // how a document's several values become one
}

// moments are a count, and then a row for each field: its mean, the sums of the second to fourth powers of its
// distances from that, and the sums of their products with each field's.
type moments []float64

const momentsPerRow = 4

func (m moments) row(i, fields int) []float64 {
	return m[1+i*(momentsPerRow+fields):][:momentsPerRow+fields]
}

// add takes in one document, by Pébay's updates. It turns its values into their distances from the old means.
func (m moments) add(values []float64) {
	m[0]++
	n := m[0]
	share := (n - 1) / n
	for i := range values {
		r := m.row(i, len(values))
		values[i] -= r[0]
		step := values[i] / n
		square := values[i] * step * (n - 1)
		r[0] += step
		r[3] += square*step*step*(n*n-3*n+3) + 6*step*step*r[1] - 4*step*r[2]
		r[2] += square*step*(n-2) - 3*step*r[1]
		r[1] += square
		for j, other := range values[:i] {
			r[momentsPerRow+j] += values[i] * other * share
		}
	}
}

// measure makes m the moments of the first n entries of each column. It turns them into distances from their mean.
// It reports false, and leaves them alone, if any is NaN.
func (m moments) measure(columns [][blockRows]float64, n int) bool {
	m[0] = float64(n)
	for i := range columns {
		column, total := columns[i][:n], 0.0
		for _, v := range column {
			total += v - column[0] // so that equal values have no variance at all
		}
		if m.row(i, len(columns))[0] = column[0] + total/m[0]; math.IsNaN(total) {
			return false
		}
	}
	for i := range columns {
		r, column := m.row(i, len(columns)), columns[i][:n]
		var second, third, fourth float64
		mean := r[0]
		for k, v := range column {
			v -= mean
			square := v * v
			column[k], second, third, fourth = v, second+square, third+square*v, fourth+square*square
		}
		r[1], r[2], r[3] = second, third, fourth
		for j := range i {
			products := 0.0
			for k, other := range columns[j][:n] {
				products += column[k] * other
			}
			r[momentsPerRow+j] = products
		}
	}
	return true
}

func (m moments) merge(o moments, fields int) {
	a, b := m[0], o[0]
	n := a + b
	for i := fields - 1; i >= 0; i-- { // a row reads the old means of those before it
		r, s := m.row(i, fields), o.row(i, fields)
		d := s[0] - r[0]
		for j := range i {
			r[momentsPerRow+j] += s[momentsPerRow+j] + d*(o.row(j, fields)[0]-m.row(j, fields)[0])*a*b/n
		}
		r[3] += s[3] + d*d*d*d*a*b*(a*a-a*b+b*b)/(n*n*n) + 6*d*d*(a*a*s[1]+b*b*r[1])/(n*n) + 4*d*(a*s[2]-b*r[2])/n
		r[2] += s[2] + d*d*d*a*b*(a-b)/(n*n) + 3*d*(a*s[1]-b*r[1])/n
		r[1] += s[1] + d*d*a*b/n
		r[0] += d * b / n
	}
	m[0] = n
}

func (a *matrixStats) empty() moments {
	return make(moments, 1+len(a.sources)*(momentsPerRow+len(a.sources)))
}

func (a *matrixStats) bind(c *Collector) (pass, error) {
	sources, err := c.bindSources(a.sources)
	return func(s *scope) []result {
		columns, results, row := make([]*values, len(sources)), make([]result, s.slots), make([]float64, len(sources))
		for i, source := range sources {
			columns[i] = source.open(s)
		}
		s.reserve(8 * s.slots * len(a.empty()))
		s.scan(false, func(w *worker) stage {
			table, readers := make([][blockRows]float64, len(columns)), make([]stage, len(columns))
			for i, v := range columns {
				readers[i] = v.oneEach(w, a.mode, &table[i])
			}
			own := a.empty()
			sums := func(slot uint32) moments {
				if results[slot].Sums == nil {
					results[slot].Sums = a.empty()
				}
				return results[slot].Sums
			}
			return func(b *batch) {
				for _, read := range readers {
					read(b)
				}
				if b.alike && own.measure(table, len(b.slots)) {
					sums(b.slots[0]).merge(own, len(row))
					return
				}
				for entry, slot := range b.slots {
					for i := range row {
						row[i] = table[i][entry]
					}
					if !slices.ContainsFunc(row, math.IsNaN) {
						sums(slot).add(row)
					}
				}
			}
		})
		return results
	}, err
}

// oneEach returns a stage that gives each entry of a batch one value, or NaN if it has none.
func (v *values) oneEach(w *worker, mode string, out *[blockRows]float64) stage {
	whole := v.stage(w, nil, false, func(b *batch, numbers *vector) {
		for i := range b.rows {
			out[i] = v.field.Float(numbers.at(i))
		}
	})
	var numbers []int64
	return func(b *batch) {
		if f := v.fields[b.view]; f != nil && f.Column.Full() {
			whole(b)
			return
		}
		for i, row := range b.rows {
			if numbers, out[i] = v.of(b.view, b.block*blockRows+row, numbers[:0]), math.NaN(); len(numbers) > 0 {
				out[i] = oneValue(mode, v.field, numbers)
			}
		}
	}
}

// oneValue makes one of a document's ascending numbers.
func oneValue(mode string, f *mapping.Field, numbers []int64) (sum float64) {
	switch last := len(numbers) - 1; {
	case last == 0 || mode == "min":
		return f.Float(numbers[0])
	case mode == "max":
		return f.Float(numbers[last])
	case mode == "median":
		return (f.Float(numbers[last/2]) + f.Float(numbers[(last+1)/2])) / 2
	}
	for _, n := range numbers {
		sum += f.Float(n)
	}
	if mode == "avg" {
		sum /= float64(len(numbers))
	}
	return sum
}

func (a *matrixStats) typedName(*writer) string { return "matrix_stats" }

func (a *matrixStats) write(w *writer, parts []*result) error {
	m, fields := a.empty(), len(a.sources)
	for _, p := range parts {
		if p.Sums != nil {
			m.merge(p.Sums, fields)
		}
	}
	n := m[0]
	if w.integer("doc_count", int64(n)); n == 0 {
		return nil
	}
	product := func(i, j int) float64 {
		if i == j {
			return m.row(i, fields)[1]
		}
		return m.row(max(i, j), fields)[momentsPerRow+min(i, j)]
	}
	w.raw(`,"fields":[`)
	for i, s := range a.sources {
		r := m.row(i, fields)
		w.openItem()
		w.string("name", []byte(s.field))
		w.integer("count", int64(n))
		for _, f := range []figure{{"mean", r[0]}, {"variance", r[1] / (n - 1)}, {"skewness", math.Sqrt(n) * r[2] / math.Pow(r[1], 1.5)}, {"kurtosis", n * r[3] / (r[1] * r[1])}} {
			w.value(f.name, nil, fraction(f.value))
		}
		beside := func(name string, value func(j int) float64) {
			w.key(name)
			w.raw("{")
			for j, other := range a.sources {
				w.userKey(other.field)
				w.scalar(nil, fraction(value(j)))
			}
			w.raw("}")
		}
		beside("covariance", func(j int) float64 { return product(i, j) / (n - 1) })
		beside("correlation", func(j int) float64 {
			if i == j {
				return 1
			}
			return product(i, j) / (n - 1) / (math.Sqrt(r[1]/(n-1)) * math.Sqrt(product(j, j)/(n-1)))
		})
		w.raw("}")
	}
	w.raw("]")
	return nil
}
