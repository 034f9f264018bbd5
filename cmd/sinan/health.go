package main

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
)

// besideNode completes a command that reads the settings as serve does, to learn about the node that runs with them.
func besideNode(cmd *cobra.Command, run func(*options) error) *cobra.Command {
	cmd.Long = cmd.Short + ".\n\nIt takes the flags, variables and file of `sinan serve`: give it those that the node has."
	cmd.Args = onlyFlags
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o, err := readOptions(cmd.Flags(), os.Getenv)
		if err != nil {
			return err
		}
		return run(o)
	}
	defineFlags(cmd.Flags())
	for _, s := range settings {
		if s.flag != "" {
			cmd.Flag(s.flag).Hidden = true
		}
	}
	return cmd
}

func healthCommand() *cobra.Command {
	return besideNode(&cobra.Command{
		Use:     "health",
		Short:   "Succeed if the node on this machine is ready for requests",
		Example: "  sinan health\n  sinan health --http 127.0.0.1:9201",
	}, func(o *options) error {
		host, port, _ := net.SplitHostPort(o.node.HTTP)
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		url := o.scheme() + net.JoinHostPort(host, port)
		// The certificate names the node as others know it, and nothing secret is sent or read.
		client := http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
		response, err := client.Get(url + "/_ready")
		if err != nil {
			return fmt.Errorf("no node answers at %s: %w", url, reason(err))
		}
		defer response.Body.Close()
		answer := struct {
			Ready  bool
			Reason string
		}{Reason: "it answers " + response.Status}
		if json.NewDecoder(response.Body).Decode(&answer) != nil || !answer.Ready {
			return fmt.Errorf("%s is not ready: %s", url, answer.Reason)
		}
		_, err = fmt.Println("ready")
		return err
	})
}

func (o *options) scheme() string {
	if o.certificate != "" {
		return "https://"
	}
	return "http://"
}
