package transport

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"
)

// A Lane is what a connection is for.
type Lane uint8

// The lanes. Gossip and probes are addressed to whoever listens, and are open to a node that has no cluster yet.
const (
	calls Lane = iota + 1
	Raft
	Gossip
	probe
)

// Protocol is the newest version of the protocol that this release speaks. Connections open with the oldest, so two
// releases meet for as long as the newer keeps the other's, and the cluster's state tells who speaks more.
const Protocol = 1

// Each side of a connection first sends the magic, the protocol version (1 byte), and a hello after its length (2 bytes).
const (
	magic           = "SINAN"
	protocolVersion = 1
	helloTimeout    = 3 * time.Second
)

type hello struct {
	Lane    Lane
	Cluster string
	// Node is the node that the dialler wants, and in the answer the node that it got.
	Node    string
	Refusal string
	Login   bool
}

// ErrRefused is wrapped by the error for a connection that reached the wrong program, version, cluster or node.
var ErrRefused = errors.New("refused")

func writeHello(w io.Writer, h hello) error {
	body := Encode(h)
	head := binary.LittleEndian.AppendUint16(append([]byte(magic), protocolVersion), uint16(len(body)))
	_, err := w.Write(append(head, body...))
	return err
}

func readHello(r io.Reader) (h hello, err error) {
	var head [len(magic) + 3]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return h, err
	}
	if string(head[:len(magic)]) != magic {
		return h, fmt.Errorf("%w: this is not the transport port of a Sinan node", ErrRefused)
	}
	body := make([]byte, binary.LittleEndian.Uint16(head[len(magic)+1:]))
	if _, err := io.ReadFull(r, body); err != nil {
		return h, err
	}
	if version := head[len(magic)]; version != protocolVersion {
		return h, fmt.Errorf("%w: protocol version %d met version %d", ErrRefused, protocolVersion, version)
	}
	return h, Decode(body, &h)
}

// greet answers a dialler's hello.
func (t *Transport) greet(conn net.Conn) (Lane, error) {
	_ = conn.SetDeadline(time.Now().Add(helloTimeout))
	theirs, err := readHello(conn)
	ours := hello{Cluster: t.Cluster(), Node: t.cfg.Node}
	open := theirs.Lane == Gossip || theirs.Lane == probe
	switch {
	case err != nil:
		ours = hello{Refusal: err.Error()}
		if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
			conn, ours.Refusal = plain.Conn, "it has a cluster key and this node has none; "+keyRemedy
		}
	case theirs.Login != t.cfg.Login:
		ours.Refusal = "only one of the two nodes asks its users to log in; give every node SINAN_ADMIN_PASSWORD, or none"
	case theirs.Cluster != ours.Cluster && theirs.Cluster != "" && ours.Cluster != "":
		ours.Refusal = fmt.Sprintf("it belongs to cluster [%s], not [%s]; only a node with an empty data folder can "+
			"join another cluster", ours.Cluster, theirs.Cluster)
	case !open && theirs.Node != ours.Node:
		ours.Refusal = fmt.Sprintf("it is node [%s], not [%s]", ours.Node, theirs.Node)
	case !open && (theirs.Cluster == "" || ours.Cluster == ""):
		ours.Refusal = "one of the two nodes has not joined a cluster yet"
	}
	if err := writeHello(conn, ours); err != nil {
		return 0, err
	}
	if ours.Refusal != "" {
		return 0, ErrRefused
	}
	return theirs.Lane, conn.SetDeadline(time.Time{})
}

// connect opens a connection that lives no longer than owner. ctx bounds only the opening.
func (t *Transport) connect(ctx, owner context.Context, addr string, ours hello) (net.Conn, hello, error) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	defer context.AfterFunc(owner, cancel)()
	raw, err := t.cfg.Dial(ctx, addr)
	if err != nil {
		return nil, hello{}, err
	}
	conn := t.cfg.Keys.seal(closeWith(owner, raw), tls.Client)
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	var theirs hello
	ours.Cluster, ours.Login = t.Cluster(), t.cfg.Login
	if err = writeHello(conn, ours); err == nil {
		theirs, err = readHello(conn)
	}
	if !stop() {
		err = errors.New("it did not answer in time")
	} else if err == nil && theirs.Refusal != "" {
		err = fmt.Errorf("%w: %s", ErrRefused, theirs.Refusal)
	}
	if err != nil {
		_ = conn.Close()
		return nil, hello{}, fmt.Errorf("%s: %w", addr, explainHandshake(err))
	}
	return conn, theirs, nil
}

// Dial opens a stream to the node with this id. Drop closes it.
func (t *Transport) Dial(ctx context.Context, node string, lane Lane) (net.Conn, error) {
	addr := t.cfg.Resolve(node)
	if addr == "" {
		return nil, errors.New("its address is not known")
	}
	conn, _, err := t.connect(ctx, t.peer(node).ctx, addr, hello{Lane: lane, Node: node})
	if errors.Is(err, syscall.ECONNREFUSED) && t.cfg.Vacant != nil {
		t.cfg.Vacant(node)
	}
	return conn, err
}

// Vacant reports whether nothing seems to listen on a node's port. Silence is no sign of that.
func (t *Transport) Vacant(ctx context.Context, node string) bool {
	conn, err := t.Dial(ctx, node, probe)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

// Accepted delivers the streams that other nodes open on the Raft or Gossip lane.
func (t *Transport) Accepted(lane Lane) <-chan net.Conn { return t.streams[lane] }

// Probe asks the node at an address for its id and that of its cluster, which is "" if it has none.
func (t *Transport) Probe(ctx context.Context, addr string) (node, cluster string, err error) {
	conn, theirs, err := t.connect(ctx, t.ctx, addr, hello{Lane: probe})
	if err != nil {
		return "", "", err
	}
	_ = conn.Close()
	return theirs.Node, theirs.Cluster, nil
}
