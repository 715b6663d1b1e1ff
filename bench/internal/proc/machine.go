//go:build linux

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/teamboard/teamboard/bench/internal/stats"
)

// Machine describes the hardware, with the disk that holds dir. It refuses a
// folder in memory, where no write is durable and every fsync is free.
func Machine(dir string) (string, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return "", fmt.Errorf("%s: %w", dir, err)
	}
	if disk.Type == unix.TMPFS_MAGIC {
		return "", fmt.Errorf("%s is in memory, so no write would be durable: name a folder on a disk with -dir", dir)
	}
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, err := fs.CPUInfo()
	if err != nil {
		return "", err
	}
	memory, err := fs.Meminfo()
	if err != nil {
		return "", err
	}
	load, err := fs.LoadAvg()
	if err != nil {
		return "", err
	}
	fsync, err := fsyncMillis(dir)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d cores (%s), %.0f GiB, fsync %.2f ms, %s/%s, %s, load average %.1f at the start",
		runtime.NumCPU(), cpus[0].ModelName, float64(*memory.MemTotalBytes)/(1<<30), fsync,
		runtime.GOOS, runtime.GOARCH, runtime.Version(), load.Load1), nil
}

func fsyncMillis(dir string) (float64, error) {
	f, err := os.CreateTemp(dir, "fsync")
	if err != nil {
		return 0, err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	var samples []float64
	for range 100 {
		if _, err := f.WriteAt(make([]byte, 4096), 0); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := f.Sync(); err != nil {
			return 0, err
		}
		samples = append(samples, stats.Millis(time.Since(start)))
	}
	return stats.Median(samples), nil
}

// DropRoot makes cmd run as nobody, who gets dir, if we are root:
// PostgreSQL refuses to run as root.
func DropRoot(cmd *exec.Cmd, dir string) error {
	cmd.Dir = dir
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(nobody.Uid) // always decimal on Linux
	gid, _ := strconv.Atoi(nobody.Gid)
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(dir, uid, gid)
}
