package mesh

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/libp2p/go-libp2p/gologshim"
	"github.com/rs/zerolog"
)

func TestLibraryRecordsGoToTheLogOfAnOpenMesh(t *testing.T) {
	library := gologshim.Logger("swarm")
	for range 2 { // the library keeps its first handler
		var out bytes.Buffer
		release := captureLibraryLogs(zerolog.New(&out).Level(zerolog.InfoLevel))
		library.Warn("routine")
		library.Error("serious", "port", 7)
		release()
		library.Error("too late")
		if got := out.String(); strings.Count(got, "\n") != 1 || !strings.HasPrefix(got, `{"level":"warn","logger":"swarm","port":7,`) {
			t.Errorf("logged %q", got)
		}
	}
}

func TestNothingIsPrintedAroundTheLog(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^(TestPeersMeetOverRealQUICAndTCP|TestAPortInUseIsAnError)$")
	cmd.Env = append(os.Environ(), "QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING=", "GOLOG_LOG_LEVEL=", "GOCOVERDIR="+t.TempDir())
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil || stderr.Len() > 0 {
		t.Errorf("%v; stderr has %.500q", err, stderr.String())
	}
}
