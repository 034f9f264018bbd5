package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/spelling"
)

// reason returns the system's own few words for an error, if it has them.
func reason(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// cannotListen explains why the address that a flag gives could not be bound.
func cannotListen(flag, addr string, err error) error {
	remedy := "choose another address with --" + flag
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		remedy = "stop the program that has it, or " + remedy
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		remedy = "give --" + flag + " an address of this machine, or 0.0.0.0 for all of them"
	case errors.Is(err, fs.ErrPermission):
		remedy = "choose a port from 1024 up with --" + flag
	}
	return fmt.Errorf("cannot listen on %s: %w; %s", addr, reason(err), remedy)
}

// cannotStart adds its remedy to a failure of the node's port or folder.
func (o *options) cannotStart(err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "listen" {
		return cannotListen("transport", o.node.Transport, err)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		remedy := "choose another folder with --data"
		switch {
		case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
			remedy = fmt.Sprintf("make it writable for user %d, or %s", os.Getuid(), remedy)
		case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
			remedy = "free some space, or " + remedy
		case failed.Op != "mkdir" && !errors.Is(err, syscall.ENOTDIR):
			return err
		}
		return fmt.Errorf("cannot use the data folder %s (%w); %s", o.node.DataDir, failed, remedy)
	}
	return err
}

// suggest returns the remedy for a name that is not among the known ones.
func suggest(name string, known []string, format, otherwise string) string {
	if like := spelling.Like(name, known); len(like) > 0 {
		return fmt.Sprintf("did you mean "+format+"?", like[0])
	}
	return otherwise
}

const settingsList = "`sinan serve --help` and docs/settings.md list them"

// insteadOf returns the remedy for a setting that a node does not have, be it a slip or one of Elasticsearch's.
func insteadOf(name string) string {
	if _, ok := state.DefaultSettings[name]; ok || strings.HasPrefix(name, "cluster.routing.") {
		return "it is the cluster's, so give it to PUT /_cluster/settings"
	}
	switch name {
	case "discovery.type":
		return "leave it out, for a node without --seeds is a cluster of one"
	case "cluster.initial_master_nodes", "cluster.initial_cluster_manager_nodes":
		return "give the number of those nodes to --bootstrap-expect"
	case "node.roles", "node.master", "node.data":
		return "leave it out, for every node has every role"
	case "path.logs":
		return "leave it out, for the log goes to standard error"
	}
	return suggest(name, knownSettings(), "[%s]", settingsList)
}

// onlyFlags refuses arguments, without quoting one that may be a piece of a secret.
func onlyFlags(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("`%s` takes only flags; quote a value that has spaces, and turn a switch off as --NAME=false", cmd.CommandPath())
	}
	return nil
}

// badFlag adds its remedy to an error in a command's flags.
func badFlag(cmd *cobra.Command, err error) error {
	remedy := "see `" + cmd.CommandPath() + " --help`"
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var known []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, f.Name) })
		// A long flag with one dash is read as several short ones.
		name, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
		remedy = suggest(name, known, "--%s", remedy)
	}
	return fmt.Errorf("%w; %s", err, remedy)
}
