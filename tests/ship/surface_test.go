//go:build unix

package ship

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

var update = flag.Bool("update", false, "add what is new to "+promisedFile)

const promisedFile = "testdata/surface.txt"

// surface is a set of names that outside programs may rely on, such as "flag serve --listen".
type surface map[string]bool

func (s surface) add(words ...string) { s[strings.Join(words, " ")] = true }

// A new name does not fail this test. `make surface` adds it to the list.
func TestNothingPromisedHasDisappeared(t *testing.T) {
	t.Parallel()
	server, present := testbed.Start(t, testbed.SQLite), surface{}
	present.addAPI(server.Operator(t).Request("GET", "/openapi.json", "").JSON())
	present.addPages(t, server)
	present.addCommand(t)
	present.addViews(t, server)
	for _, library := range []string{".", "api/client", "api/wire", "safewait"} {
		present.addExported(t, library)
	}

	var gone []string
	for _, name := range promised(t) {
		if !present[name] {
			gone = append(gone, name)
		}
	}
	require.Empty(t, gone, "users rely on these: keep the old name beside any new one")
	if *update {
		require.NoError(t, os.WriteFile(promisedFile, []byte(strings.Join(slices.Sorted(maps.Keys(present)), "\n")+"\n"), 0o644))
	}
}

func TestPostgresHasThePromisedColumns(t *testing.T) {
	t.Parallel()
	present := surface{}
	present.addViews(t, testbed.Start(t, testbed.Postgres))
	for _, name := range promised(t) {
		require.True(t, present[name] || !strings.HasPrefix(name, "column "), name)
	}
}

func promised(t *testing.T) []string {
	if _, err := os.Stat(promisedFile); err != nil && *update {
		return nil
	}
	return strings.FieldsFunc(read(t, promisedFile), func(r rune) bool { return r == '\n' || r == '\r' })
}

func object(value any) testbed.JSON {
	fields, _ := value.(map[string]any)
	return fields
}

func (s surface) addAPI(document testbed.JSON) {
	for path, methods := range document.Obj("paths") {
		for method, value := range object(methods) {
			operation, name := object(value), strings.ToUpper(method)+" "+path
			if tool, found := strings.CutPrefix(path, "/v1/tools/"); found {
				name = tool
				s.add("tool", name)
			} else {
				s.add("route", name)
			}
			for _, parameter := range operation.List("parameters") {
				s.add("parameter", name, parameter.Str("name"))
			}
			s.addFields("argument "+name, "", operation.Obj("requestBody.content.application/json.schema"))
			s.addFields("result "+name, "", operation.Obj("responses.200.content.application/json.schema"))
		}
	}
	for name, schema := range document.Obj("components.schemas") {
		s.addFields("result "+name, "", object(schema))
	}
}

func (s surface) addFields(owner, path string, schema testbed.JSON) {
	if schema == nil {
		return
	}
	for _, choice := range slices.Concat(schema.Strings("enum"), schema.Strings("examples")) {
		s.add(owner, path+"="+choice)
	}
	for _, part := range append(schema.List("allOf"), schema.Obj("items")) {
		s.addFields(owner, path, part)
	}
	for name, field := range schema.Obj("properties") {
		name = strings.TrimPrefix(path+"."+name, ".")
		s.add(owner, name)
		s.addFields(owner, name, object(field))
	}
}

// addPages adds what OpenAPI does not describe.
func (s surface) addPages(t *testing.T, server *testbed.Server) {
	team := server.NewTeam(t)
	for _, route := range []string{"GET /", "GET /teams/{team}", "POST /v1/signin-links", "GET /v1/whoami", "GET /v1/tools"} {
		method, path, _ := strings.Cut(strings.Replace(route, "{team}", team.Name, 1), " ")
		if response := team.Lead.Request(method, path, ""); response.Status == 200 {
			s.add("route", route)
			for field := range response.JSON() {
				s.add("result", route, field)
			}
		}
	}
}

var (
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
	commandLine = regexp.MustCompile(`(?m)^([a-z][\w-]*)\t`)
)

// addCommand reads a command's flags from its help, and its subcommands from what a shell would complete.
func (s surface) addCommand(t *testing.T, words ...string) {
	name := strings.Join(append([]string{"teamboard"}, words...), " ")
	s.add("command", name)
	help := succeeds(t, testbed.Command(t, append([]string{"help"}, words...)...))
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, found := range flagLine.FindAllStringSubmatch(flags, -1) {
		for _, spelling := range found[1:] {
			if spelling != "" && found[2] != "--help" {
				s.add("flag", name, spelling)
			}
		}
	}
	if strings.Contains(help, name+" [command] --help") {
		offered := succeeds(t, testbed.Command(t, slices.Concat([]string{"__complete"}, words, []string{""})...))
		for _, found := range commandLine.FindAllStringSubmatch(offered, -1) {
			s.addCommand(t, append(slices.Clone(words), found[1])...)
		}
	}
}

func (s surface) addViews(t *testing.T, server *testbed.Server) {
	for _, view := range []string{"board", "roster"} {
		query := `SELECT name FROM pragma_table_info('` + view + `');`
		if server.Engine == testbed.Postgres {
			query = `SELECT column_name FROM information_schema.columns WHERE table_name = '` + view + `';`
		}
		columns, err := server.SQL(t, query)
		require.NoError(t, err, columns)
		for column := range strings.FieldsSeq(columns) {
			s.add("column", view, column)
		}
	}
}

func (s surface) addExported(t *testing.T, pkg string) {
	files, err := filepath.Glob(filepath.Join(repository, pkg, "*.go"))
	require.NoError(t, err)
	add := func(names ...string) {
		if !slices.ContainsFunc(names, func(name string) bool { return !token.IsExported(name) }) {
			s.add("go", pkg, strings.Join(names, "."))
		}
	}
	for _, path := range slices.DeleteFunc(files, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			switch d := node.(type) {
			case *ast.FuncDecl:
				if d.Recv == nil {
					add(d.Name.Name)
				} else {
					add(typeName(d.Recv.List[0].Type), d.Name.Name)
				}
			case *ast.ValueSpec:
				for _, name := range d.Names {
					add(name.Name)
				}
			case *ast.TypeSpec:
				add(d.Name.Name)
				for _, member := range members(d.Type) {
					add(d.Name.Name, member)
				}
			default:
				return true
			}
			return false
		})
	}
}

// members returns a struct's fields or an interface's methods.
func members(typ ast.Expr) (names []string) {
	var fields []*ast.Field
	switch typ := typ.(type) {
	case *ast.StructType:
		fields = typ.Fields.List
	case *ast.InterfaceType:
		fields = typ.Methods.List
	}
	for _, field := range fields {
		if field.Names == nil {
			names = append(names, typeName(field.Type))
		}
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// typeName is T for *T and T[P].
func typeName(typ ast.Expr) string {
	for node := range ast.Preorder(typ) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
