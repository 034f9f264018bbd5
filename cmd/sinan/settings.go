package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"unicode"

	"github.com/sinan-search/sinan/node"
	"github.com/sinan-search/sinan/node/reindex"
	"github.com/sinan-search/sinan/node/snapshot/blob"
)

// options is all that `sinan serve` can be told.
type options struct {
	securityOptions
	node       node.Config
	logLevel   slog.Level
	logJSON    bool
	secretsDir string
	cpuProfile string
	memory     int64
}

// A setting is one option under each of its names.
type setting struct {
	// flag is also the key in a file and, in capitals after SINAN_, the variable. name is Elasticsearch's.
	flag, name string
	initial    string
	usage      string // a word in back quotes stands for the value; a switch has none
	set        func(o *options, value string) error
}

const (
	attributePrefix = "node.attr."
	s3Prefix        = "s3.client."
)

// settings is in the order in which those from one source are applied.
var settings = append([]setting{
	{"data", "path.data", "./data", "the `DIR` that holds this node's data", func(o *options, v string) error {
		if o.node.DataDir = v; v == "" || strings.Contains(v, ",") { // to Elasticsearch, that is a list
			return errors.New("it must name one folder, without commas")
		}
		return checkFolders(v)
	}},
	{"repo", "path.repo", "", "the folders, as `DIR,...`, under which snapshots may be kept", func(o *options, v string) error {
		o.node.Snapshots.Roots = nil
		for dir := range strings.SplitSeq(v, ",") {
			if dir = strings.TrimSpace(dir); dir != "" {
				o.node.Snapshots.Roots = append(o.node.Snapshots.Roots, dir)
			}
		}
		return checkFolders(o.node.Snapshots.Roots...)
	}},
	{"name", "node.name", "", "this node's `NAME` (default made from its id)", func(o *options, v string) error {
		o.node.Name = v
		return nil
	}},
	{"cluster-name", "cluster.name", "sinan", "the cluster's `NAME`, for display", func(o *options, v string) error {
		o.node.ClusterName = v
		return nil
	}},
	{"http", "", "127.0.0.1:9200", "the `HOST:PORT` of the REST API", func(o *options, v string) error {
		return setAddress(&o.node.HTTP, v)
	}},
	{"transport", "", "127.0.0.1:9300", "the `HOST:PORT` for other nodes, TCP and UDP", func(o *options, v string) error {
		return setAddress(&o.node.Transport, v)
	}},
	{name: "network.host", set: func(o *options, v string) error {
		return errors.Join(setHost(&o.node.HTTP, v), setHost(&o.node.Transport, v))
	}},
	{name: "http.host", set: func(o *options, v string) error { return setHost(&o.node.HTTP, v) }},
	{name: "http.port", set: func(o *options, v string) error { return setPort(&o.node.HTTP, v) }},
	{name: "transport.host", set: func(o *options, v string) error { return setHost(&o.node.Transport, v) }},
	{name: "transport.port", set: func(o *options, v string) error { return setPort(&o.node.Transport, v) }},
	{"advertise", "transport.publish_host", "", "the `HOST[:PORT]` at which other nodes reach this one (default its own)",
		func(o *options, v string) error {
			o.node.Advertise = v
			return nil
		}},
	{"seeds", "discovery.seed_hosts", "", "the transport addresses of nodes to join, as `HOST[:PORT],...`",
		func(o *options, v string) error {
			o.node.Seeds = splitList(v)
			return nil
		}},
	{"bootstrap-expect", "", "0", "found a cluster once `N` new nodes have met", func(o *options, v string) (err error) {
		if o.node.BootstrapExpect, err = strconv.Atoi(v); err != nil || o.node.BootstrapExpect < 0 {
			return errors.New("it must be a number of nodes")
		}
		return nil
	}},
	{name: reindex.Whitelist, set: func(o *options, v string) error {
		o.node.RemoteWhitelist = splitList(v)
		return nil
	}},
	{"memory", "node.memory", "", "the `SIZE` of memory to keep within (default the container's limit, else the machine's)",
		func(o *options, v string) (err error) {
			o.memory, err = parseMemory(v)
			return err
		}},
	{"log-level", "logger.level", "info", "log from this `LEVEL` up: debug, info, warn or error", func(o *options, v string) error {
		if o.logLevel.UnmarshalText([]byte(v)) != nil {
			return errors.New("it must be debug, info, warn or error")
		}
		return nil
	}},
	{"log-format", "", "text", "write the log to standard error in this `FORMAT`: text or json", func(o *options, v string) error {
		if o.logJSON = v == "json"; !o.logJSON && v != "text" {
			return errors.New("it must be text or json")
		}
		return nil
	}},
	{"secrets", "", "", "turn on login, with an admin password and a cluster key that are made in `DIR` unless given",
		func(o *options, v string) error {
			o.secretsDir = v
			return checkFolders(v)
		}},
	{"cpu-profile", "", "", "write a CPU profile of the whole run to `FILE`", func(o *options, v string) error {
		o.cpuProfile = v
		return nil
	}},
}, securitySettings...)

// checkFolders refuses a ~ that no shell has expanded, which would become a folder of that name.
func checkFolders(dirs ...string) error {
	for _, dir := range dirs {
		if strings.HasPrefix(dir, "~") {
			return errors.New("only a shell knows ~; give the whole path")
		}
	}
	return nil
}

func splitList(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// setS3 takes a setting of an S3 client, named as NAME.KEY.
func setS3(o *options, name, value string) error {
	client, key, _ := strings.Cut(name, ".")
	if o.node.Snapshots.S3 == nil {
		o.node.Snapshots.S3 = map[string]*blob.S3Client{}
	}
	if o.node.Snapshots.S3[client] == nil {
		o.node.Snapshots.S3[client] = new(blob.S3Client)
	}
	return o.node.Snapshots.S3[client].Set(key, value)
}

func setAddress(addr *string, value string) error {
	_, port, err := net.SplitHostPort(value)
	if err != nil {
		return errors.New("it must be HOST:PORT")
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("[%s] is not a port number", port)
	}
	*addr = value
	return nil
}

func setHost(addr *string, host string) error {
	_, port, _ := net.SplitHostPort(*addr)
	return setAddress(addr, net.JoinHostPort(strings.Trim(host, "[]"), port))
}

func setPort(addr *string, port string) error {
	host, _, _ := net.SplitHostPort(*addr)
	return setAddress(addr, net.JoinHostPort(host, port))
}
