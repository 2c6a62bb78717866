// Package textfile reads the files that people write by hand, such as settings and scripts. It imports
// nothing else of the project.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text. A byte order mark is removed, and UTF-16 that starts with one becomes UTF-8.
// Every error starts with the path.
func Read(path string, maxBytes int) ([]byte, error) {
	text, err := readUpTo(path, maxBytes+1)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d KiB", path, maxBytes>>10)
	}
	return text, nil
}

func readUpTo(path string, limitBytes int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	return io.ReadAll(io.LimitReader(decoded, int64(limitBytes)))
}
