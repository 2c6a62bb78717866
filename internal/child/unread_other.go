//go:build !linux

package child

import "os"

func unreadBytes(*os.File) int { return 0 }
