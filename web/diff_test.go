package web

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func linesOf(d *diff) []string {
	var lines []string
	for _, h := range d.Hunks {
		for _, l := range h.Lines {
			lines = append(lines, fmt.Sprintf("%d%s%s", l.Number, l.Sign(), l.HTML))
		}
	}
	return lines
}

func TestADiffShowsAnAppendAsOneLineAndIsBounded(t *testing.T) {
	require.Equal(t, []string{"1 one", "2+two"}, linesOf(compare("one", "one\ntwo")))
	d := compare(strings.Repeat("a\n", 3000), strings.Repeat("b\n", 3000))
	require.Equal(t, []int{3000, 3000, 4000, mostDiffLines}, []int{d.Added, d.Removed, d.LeftOut, len(linesOf(d))})
}

func TestADiffMarksTheWordsThatChanged(t *testing.T) {
	require.Equal(t,
		[]string{"1−<mark>three</mark> tables &lt; naïve", "1+<mark>four</mark> tables &lt; naïve<mark>!</mark>"},
		linesOf(compare("three tables < naïve\n", "four tables < naïve!\n")))
}

const severalFiles = `diff --git a/old.py b/new.py
similarity index 80%
rename from old.py
rename to new.py
--- a/old.py
+++ b/new.py
@@ -7,2 +9,2 @@ def f():
 x
-return
+pass
diff --git "a/caf\303\251.png" "b/caf\303\251.png"
new file mode 100644
Binary files /dev/null and "b/caf\303\251.png" differ
diff --git a/run b/run
old mode 100644
new mode 100755
diff --git a/cut b/cut
--- a/cut
+++ b/cut
@@ -0,0 +1,9 @@
+only ` + "\u202e" + `this
`

func TestAPatchNamesEveryKindOfChangeAndHidesNothing(t *testing.T) {
	p := readPatch(severalFiles, 0, time.Now().Add(time.Minute))
	var files []string
	for _, f := range p.Files {
		files = append(files, f.Name+": "+f.Remark)
	}
	require.Equal(t, []string{
		"new.py: renamed from old.py",
		"café.png: new, binary, not shown",
		"run: mode 100755, was 100644",
		"diff --git a/cut b/cut: incomplete or not from git, so shown as it came",
	}, files)
	require.Equal(t, []string{"9 x", `8−<i class="keyword">return</i>`, `10+<i class="keyword">pass</i>`},
		linesOf(&p.Files[0].diff))
	require.Contains(t, linesOf(&p.Files[3].diff), "5 +only ⟨U+202E⟩this")
}
