package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strconv"

	"github.com/sinan-search/sinan/internal/vfs"
)

// Config describes the local node and how it finds the others.
type Config struct {
	// DataDir is the node's data folder. Start creates and locks it, and keeps its own files in DataDir/cluster.
	DataDir string
	// Name is for people. By default it is made from the node's id.
	Name string
	// Transport is the host:port to listen on for other nodes, over TCP and UDP. Port 0 picks a free one.
	Transport string
	// Advertise is the host or host:port at which other nodes reach this one, if that is not Transport.
	Advertise string
	// HTTP is the address of the node's REST API, for display.
	HTTP       string
	Attributes map[string]string
	// Seeds are the transport addresses of nodes to join, by name or number. They may include this node.
	Seeds []string
	// BootstrapExpect is the number of empty nodes that together found a cluster. If it is 0, a new node with seeds
	// only joins, and one without founds a cluster alone.
	BootstrapExpect int
	// Key, if set, is the secret that encrypts and authenticates all traffic between nodes.
	Key string
	// Login says whether this node's users must log in. It must be the same on every node. A data folder that has had
	// it does not start without it, unless DropLogin is set.
	Login, DropLogin bool
	// Logger defaults to one that discards.
	Logger *slog.Logger
	// Dial, if set, opens TCP connections to other nodes, so that tests can break the network.
	Dial func(ctx context.Context, addr string) (net.Conn, error)
	// Reaches, if set, says whether a UDP packet to an address gets through, for the same purpose.
	Reaches func(addr string) bool
	// Disk takes the writes of every file but raft's own.
	Disk vfs.Disk
}

// DefaultPort is the transport port of a seed that names none.
const DefaultPort = 9300

func (cfg *Config) check() error {
	switch {
	case cfg.DataDir == "":
		return errors.New("no data folder is set")
	case cfg.Transport == "":
		return errors.New("no transport address is set")
	case cfg.BootstrapExpect < 0:
		return fmt.Errorf("bootstrap-expect is %d, but it counts nodes", cfg.BootstrapExpect)
	}
	for _, seed := range cfg.Seeds {
		if _, _, err := splitAddress(seed, DefaultPort); err != nil {
			return fmt.Errorf("seed %w", err)
		}
	}
	return nil
}

// splitAddress reads host or host:port.
func splitAddress(addr string, defaultPort uint16) (string, uint16, error) {
	if _, err := netip.ParseAddr(addr); err == nil {
		return addr, defaultPort, nil
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		host, port, err = net.SplitHostPort(addr + ":" + strconv.Itoa(int(defaultPort)))
	}
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || host == "" {
		return "", 0, fmt.Errorf("[%s] is not of the form HOST or HOST:PORT", addr)
	}
	return host, uint16(number), nil
}

// lookUp returns all that a host or host:port stands for.
func lookUp(ctx context.Context, addr string, defaultPort uint16) ([]netip.AddrPort, error) {
	host, port, err := splitAddress(addr, defaultPort)
	if err != nil {
		return nil, err
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	addrs := make([]netip.AddrPort, len(ips))
	for i, ip := range ips {
		addrs[i] = netip.AddrPortFrom(ip.Unmap(), port)
	}
	return addrs, err
}

// advertised returns the address that other nodes are told.
func advertised(given string, seeds []string, bound netip.AddrPort) (netip.AddrPort, error) {
	if given == "" && !bound.Addr().IsUnspecified() {
		return bound, nil
	}
	if given == "" {
		if given = ownAddress(seeds); given == "" {
			return bound, errors.New("the transport listens on every address and none is private; say with --advertise " +
				"at which one other nodes reach this one")
		}
	}
	addrs, err := lookUp(context.Background(), given, bound.Port())
	if err != nil {
		return bound, fmt.Errorf("advertised address: %w", err)
	}
	if addrs[0].Addr().IsUnspecified() || addrs[0].Port() == 0 {
		return bound, fmt.Errorf("no node could reach this one at [%s]; give --advertise an address of this machine, or leave it out", given)
	}
	return addrs[0], nil
}
