package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"sync"

	"github.com/go-chi/chi/v5"
)

//go:embed static templates
var files embed.FS

// The system's table of types is not asked: on Windows it may call a script plain text.
var staticTypes = map[string]string{
	".js":  "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml",
	"":     "text/plain; charset=utf-8",
}

// staticVersion is in each static file's URL, so that a browser may keep the file for ever.
var staticVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(files, "static", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := files.ReadFile(name) // a folder has none
		sum.Write(content)
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)[:5])
})

func staticURL(name string) string { return "/static/" + staticVersion() + "/" + name }

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := chi.URLParam(r, "*")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if chi.URLParam(r, "version") == staticVersion() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	send(w, http.StatusOK, staticTypes[path.Ext(name)], content)
}
