package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

// screen shows a text that keeps changing. On a terminal each version replaces the one before. Elsewhere
// they follow each other, and so come seldom.
type screen struct {
	out   io.Writer
	rows  func() int // the terminal's height; nil if out is none
	every time.Duration

	mu    sync.Mutex
	shown int // lines that the next version replaces
}

func newScreen(out io.Writer, duration time.Duration) *screen {
	file, ok := out.(*os.File)
	if !ok || !isTerminal(out) {
		return &screen{out: out, every: max(2*time.Second, duration/5)}
	}
	rows := func() int {
		if _, height, err := term.GetSize(int(file.Fd())); err == nil && height > 1 {
			return height
		}
		return 24
	}
	return &screen{out: out, rows: rows, every: 100 * time.Millisecond}
}

// show takes whole lines.
func (s *screen) show(text string) {
	if s.rows == nil {
		fmt.Fprintln(s.out, text)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The cursor finds its way back only over lines that have neither wrapped nor scrolled away.
	const wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	lines := strings.SplitAfter(text, "\n")
	lines = lines[:min(len(lines), s.rows())-1]
	fmt.Fprint(s.out, s.eraser(), wrapOff, strings.Join(lines, ""), wrapOn)
	s.shown = len(lines)
}

func (s *screen) erase() {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprint(s.out, s.eraser())
	s.shown = 0
}

func (s *screen) eraser() string {
	if s.shown == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%dF\x1b[J", s.shown)
}

// Run implements [zerolog.Hook]. It makes way for a line of the log, which shares the terminal.
func (s *screen) Run(*zerolog.Event, zerolog.Level, string) { s.erase() }
