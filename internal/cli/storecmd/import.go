package storecmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
	"github.com/tapeweir/tapeweir/kv"
)

func importCommand(t *target) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE [PATH]",
		Short: "Store the values of an export",
		Long: `Store the values of an export at PATH, which defaults to where they came from.
FILE may be - for standard input, which is first copied to a temporary file.

The whole file is checked before anything is stored. If a destination holds
another value, nothing is stored without --replace. One that holds the same value
is left alone, so import is safe to repeat. It removes nothing.`,
		Example: `  tapeweir bucket import --store etcd://localhost:2379 app.zip
  tapeweir bucket import --store zk://localhost:2181 --dry-run app.zip /restored`,
		Args: cobra.RangeArgs(1, 2),
	}
	x := newTransfer(cmd, t)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withArchive(cmd, args[0], t.maxSize, func(a archive) error {
			to := append(args, a.Path)[1]
			if err := kv.ValidatePaths(to); err != nil {
				return advise(err)
			}
			x.Values = a.deliveries(to)
			return advise(x.runAt(cmd, t, t.url))
		})
	}
	return cmd
}

func (a archive) deliveries(to string) []delivery {
	deliveries := []delivery{}
	for _, path := range slices.Sorted(maps.Keys(a.values)) {
		read := func(context.Context) ([]byte, error) {
			size := int64(a.values[path].UncompressedSize64)
			value := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
			err := unpack(value, a.values[path], size)
			return value.Bytes(), err
		}
		deliveries = append(deliveries, delivery{From: path, To: moved(path, a.Path, to), read: read})
	}
	return deliveries
}

func withArchive(cmd *cobra.Command, name string, maxValueSize int64, use func(archive) error) (err error) {
	input, err := cliutil.OpenInput(cmd, name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, input.Close()) }()
	return withFile(input, func(file io.ReaderAt, size int64) error {
		a, err := readArchive(file, size, maxValueSize)
		if err != nil {
			return advise(fmt.Errorf("nothing was stored: %s: %w", inputName(name), err))
		}
		return use(a)
	})
}

// withFile copies a stream to a temporary file, since a ZIP file is read from its end.
func withFile(input io.Reader, use func(io.ReaderAt, int64) error) (err error) {
	if file, size, ok := regularFile(input); ok {
		return use(file, size)
	}
	file, err := os.CreateTemp("", "tapeweir-import-")
	if err != nil {
		return err
	}
	if os.Remove(file.Name()) != nil { // Windows cannot remove a file that is open.
		defer func() { err = errors.Join(err, os.Remove(file.Name())) }()
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err := io.Copy(file, input)
	if err != nil {
		return err
	}
	return use(file, size)
}
