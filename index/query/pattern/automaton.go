package pattern

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/vellum"

	"github.com/sinan-search/sinan/internal/apierr"
)

// maxWork bounds the steps that one Compiler takes, which is some tens of milliseconds.
const maxWork, workPerBuild = 4 << 20, 256

// A Compiler builds the automata of one query, within one budget. Its zero value is ready.
type Compiler struct {
	work  int
	built map[Pattern]*automaton // a pattern may be tried on many fields
}

// Compile returns what every term that fits p starts with and, unless that is enough, an automaton for whole terms.
func (c *Compiler) Compile(p Pattern) (prefix []byte, accept vellum.Automaton, err error) {
	if p.syntax == prefixSyntax {
		return []byte(p.text), nil, nil
	}
	a := c.built[p]
	if a == nil {
		if len(p.text) > maxPatternBytes {
			return nil, nil, errTooComplex()
		}
		if a, err = c.build(p.expression(), *cmp.Or(p.operations, new([]operation))); err != nil {
			return nil, nil, err
		}
		if c.built == nil {
			c.built = map[Pattern]*automaton{}
		}
		c.built[p] = a
	}
	return a.prefix, a, nil
}

func errTooComplex() error {
	return apierr.BadRequest("too_complex_to_determinize_exception", "Determinizing the query's patterns would require "+
		"too much effort; use fewer or simpler wildcards and regular expressions")
}

func (c *Compiler) build(expression string, operations []operation) (*automaton, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl|syntax.DotNL)
	if err != nil {
		return nil, apierr.IllegalArgument("invalid regular expression: %.200s", err.Error())
	}
	program, err := syntax.Compile(parsed.Simplify())
	if c.work += workPerBuild + len(program.Inst); err != nil || c.work > maxWork {
		return nil, errTooComplex()
	}
	if err := c.splice(program, parsed.CapNames(), operations); err != nil {
		return nil, err
	}
	prefix, _ := program.Prefix()
	a := &automaton{prefix: []byte(prefix), held: heldBy(parsed), classes: classesOf(program)}
	for r := range a.ascii {
		a.ascii[r] = uint8(a.classOf(rune(r)))
	}
	b := builder{Compiler: c, automaton: a, program: program, ids: map[string]int32{}, seenIn: make([]int, len(program.Inst))}
	if !b.run() {
		return nil, errTooComplex()
	}
	return a, nil
}

// classesOf cuts the characters into runs that no instruction tells apart, and returns the first of each.
func classesOf(program *syntax.Prog) []rune {
	starts := map[rune]bool{0: true}
	for _, inst := range program.Inst {
		if len(inst.Rune) == 1 { // it may stand for its other cases too
			for r := unicode.SimpleFold(inst.Rune[0]); ; r = unicode.SimpleFold(r) {
				if starts[r], starts[r+1] = true, true; r == inst.Rune[0] {
					break
				}
			}
		}
		for i := 0; i+1 < len(inst.Rune); i += 2 {
			starts[inst.Rune[i]], starts[inst.Rune[i+1]+1] = true, true
		}
	}
	classes := make([]rune, 0, len(starts))
	for r := range starts {
		classes = append(classes, r)
	}
	slices.Sort(classes)
	return classes
}

// A builder makes one state of the automaton for each set of instructions that can be waiting at once.
type builder struct {
	*Compiler
	*automaton
	program *syntax.Prog
	sets    [][]uint32 // by state
	ids     map[string]int32
	set     []uint32 // the one being gathered
	key     []byte
	round   int
	seenIn  []int // by instruction, the last round that reached it
}

func (b *builder) run() bool {
	b.finishSet() // the dead state
	b.reach(uint32(b.program.Start))
	b.start = int(b.finishSet())
	for state := 0; state < len(b.sets); state++ {
		for _, r := range b.classes {
			for _, pc := range b.sets[state] {
				if inst := &b.program.Inst[pc]; inst.Op != syntax.InstMatch && inst.MatchRune(r) {
					b.reach(inst.Out)
				}
			}
			b.next = append(b.next, b.finishSet())
			if b.work += 1 + len(b.sets[state]); b.work > maxWork {
				return false
			}
		}
	}
	return true
}

// reach adds to the set the instructions that pc leads to without reading a character.
func (b *builder) reach(pc uint32) {
	for b.seenIn[pc] != b.round {
		b.seenIn[pc] = b.round
		b.work++
		switch inst := &b.program.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			b.reach(inst.Arg)
			pc = inst.Out
		case syntax.InstNop, syntax.InstCapture:
			pc = inst.Out
		case syntax.InstFail:
		default:
			b.set = append(b.set, pc)
		}
	}
}

// finishSet returns the state of the gathered set, and starts another.
func (b *builder) finishSet() int32 {
	slices.Sort(b.set)
	b.key = b.key[:0]
	for _, pc := range b.set {
		b.key = binary.LittleEndian.AppendUint32(b.key, pc)
	}
	state, ok := b.ids[string(b.key)]
	if !ok {
		state = int32(len(b.sets))
		b.ids[string(b.key)] = state
		b.sets = append(b.sets, slices.Clone(b.set))
		b.final = append(b.final, slices.ContainsFunc(b.set, func(pc uint32) bool { return b.program.Inst[pc].Op == syntax.InstMatch }))
	}
	b.set = b.set[:0]
	b.round++
	return state
}

// An automaton steps on whole characters. The states that it hands out also carry the bytes of an unfinished one.
type automaton struct {
	prefix  []byte
	held    []byte // see Likeness
	classes []rune
	ascii   [utf8.RuneSelf]uint8 // the class of each
	start   int
	next    []int32 // by state, then class
	final   []bool
}

// From the top, a handed-out state has the automaton's own, the number of bytes still to come, and the bits so far.
const (
	stateShift   = 24
	pendingShift = 22
	partialMask  = 1<<pendingShift - 1
)

func (a *automaton) classOf(r rune) int {
	i, exact := slices.BinarySearch(a.classes, r)
	if exact {
		return i
	}
	return i - 1
}

func (a *automaton) step(state int, r rune) int {
	return int(a.next[state*len(a.classes)+a.classOf(r)])
}

func (a *automaton) Start() int               { return a.start << stateShift }
func (a *automaton) IsMatch(s int) bool       { return s&(1<<stateShift-1) == 0 && a.final[s>>stateShift] }
func (a *automaton) CanMatch(s int) bool      { return s>>stateShift != 0 }
func (a *automaton) WillAlwaysMatch(int) bool { return false }

// Skip returns the next byte worth trying after a refused one.
func (a *automaton) Skip(s int, refused byte) (next byte, ok bool) {
	next = refused + 1
	for next < utf8.RuneSelf && refused < next && !a.CanMatch(a.Accept(s, next)) {
		next++
	}
	return next, refused < 0xff
}

func (a *automaton) Accept(s int, c byte) int {
	state := s >> stateShift
	if c < utf8.RuneSelf {
		return int(a.next[state*len(a.classes)+int(a.ascii[c])]) << stateShift
	}
	pending, partial := s>>pendingShift&3-1, s&partialMask<<6|int(c&0x3f)
	if utf8.RuneStart(c) {
		length := min(bits.LeadingZeros8(^c), utf8.UTFMax)
		pending, partial = length-1, int(c&(0x7f>>length))
	}
	if pending > 0 {
		return state<<stateShift | pending<<pendingShift | partial
	}
	return a.step(state, rune(partial)) << stateShift
}
