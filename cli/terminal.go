package cli

import (
	"encoding/json"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// printJSON prints a result as one line of stdout.
func (a *app) printJSON(result any) error {
	return json.NewEncoder(a.stdout).Encode(result)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// safeText escapes whatever could move a terminal's cursor, break a table's row or reorder the text around it.
func safeText(text string) string {
	var safe strings.Builder
	for _, r := range text { // a byte that is not UTF-8 comes as U+FFFD
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// safeLines makes an error's text safe and at most two lines long.
func safeLines(text string) string {
	cause, rest, found := strings.Cut(strings.TrimSpace(text), "\n")
	if !found {
		return safeText(cause)
	}
	return safeText(cause) + "\n" + safeText(strings.ReplaceAll(rest, "\n", "; "))
}
