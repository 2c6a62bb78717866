package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAByteOrderMarkDecidesTheEncoding(t *testing.T) {
	for _, content := range []string{"aé", "\xef\xbb\xbfaé", "\xff\xfea\x00\xe9\x00", "\xfe\xff\x00a\x00\xe9"} {
		if text, err := Read(write(t, content), 3); string(text) != "aé" || err != nil {
			t.Errorf("%q: got %q, %v", content, text, err)
		}
	}
}

func TestAnErrorNamesTheFileOnce(t *testing.T) {
	for _, path := range []string{write(t, strings.Repeat("a", 1025)), t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		if _, err := Read(path, 1024); err == nil || strings.Count(err.Error(), path) != 1 {
			t.Errorf("%s: %v", path, err)
		}
	}
}
