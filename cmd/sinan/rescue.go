package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sinan-search/sinan/cluster"
)

const rescueRisks = `The lost voters may have known changes that no survivor does. After a rescue:
  - indices created since then are deleted, and mappings and settings go back;
  - a copy that had fallen behind may pass for current, so acknowledged writes can be lost;
  - nodes of the old cluster can join only through this command, or with an empty data folder.
If the lost nodes can be started again, do that instead.`

func rescueCommand() *cobra.Command {
	var data, join string
	var accept bool
	cmd := &cobra.Command{
		Use:   "rescue",
		Short: "Rebuild a cluster that has lost most of its voters for good",
		Long: `Rebuild a cluster that has lost most of its voters for good.

  1. Stop every surviving node, and run this command on each data folder. It reports how much each knows.
  2. On the one with the highest term, and then index, add --accept-data-loss. It prints a new cluster id.
  3. On each of the others, add --accept-data-loss --join ID.
  4. Start the nodes as before.

` + rescueRisks,
		Args: onlyFlags,
		RunE: func(*cobra.Command, []string) (err error) {
			s, err := cluster.OpenSurvivor(data)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, s.Close()) }()
			fmt.Printf("%s knows cluster %s up to term %d, index %d.\n", data, s.Cluster, s.Term, s.Index)
			switch {
			case !accept:
				fmt.Printf("\n%s\n\nNothing was changed. Add --accept-data-loss to go on.\n", rescueRisks)
			case join != "":
				if err = s.Join(join); err == nil {
					fmt.Printf("It now belongs to cluster %s. Start the node.\n", join)
				}
			default:
				var id string
				if id, err = s.Found(); err == nil {
					fmt.Printf("It has founded a new cluster. Start the node, and on each other survivor first run:\n"+
						"  sinan rescue --data DIR --accept-data-loss --join %s\n", id)
				}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&data, "data", cmp.Or(os.Getenv(variable("data")), "./data"), "the `DIR` that holds the stopped node's data")
	cmd.Flags().StringVar(&join, "join", "", "the `ID` of the cluster that another survivor has founded")
	cmd.Flags().BoolVar(&accept, "accept-data-loss", false, "change the folder")
	return cmd
}
