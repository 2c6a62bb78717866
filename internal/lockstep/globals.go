package lockstep

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

const notRolledBack = "which no layer rolls back: keep it in an entity"

// write is a change to a place or, if through is set, to what the place refers to.
type write struct {
	place   ast.Expr
	through bool
}

func (c *checker) checkWrites(at inspector.Cursor) {
	for _, w := range c.writesOf(at.Node()) {
		c.owners(w, map[*types.Var]bool{}, func(v *types.Var, _ bool) {
			switch {
			case isPackageVariable(v) && !runsAtStart(at):
				c.report(w.place, nil, "this changes the package variable %s, %s", v.Name(), notRolledBack)
			case !isPackageVariable(v) && c.outlivesWake(at, v):
				c.report(w.place, nil, "this changes %s, a variable from outside the wake, %s", v.Name(), notRolledBack)
			}
		})
	}
}

// runsAtStart reports whether code is in an init function or a variable's initializer, and not in a closure that those keep.
func runsAtStart(at inspector.Cursor) bool {
	for function := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		if decl, ok := function.Node().(*ast.FuncDecl); ok {
			return decl.Name.Name == "init" && decl.Recv == nil
		}
		if _, call := callOf(function); call == nil {
			return false
		}
	}
	return true
}

// outlivesWake reports whether a variable is declared outside the outermost function around the code that takes a sim.Wake.
func (c *checker) outlivesWake(at inspector.Cursor, v *types.Var) (outlives bool) {
	for function := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		node := function.Node()
		var params *ast.FieldList
		switch node := node.(type) {
		case *ast.FuncDecl:
			params = node.Type.Params
		case *ast.FuncLit:
			params = node.Type.Params
		}
		for _, param := range params.List {
			if types.TypeString(types.Unalias(c.info.TypeOf(param.Type)), nil) == simPath+".Wake" {
				outlives = v.Pos() < node.Pos() || v.Pos() >= node.End()
			}
		}
	}
	return outlives
}

func (c *checker) writesOf(node ast.Node) (writes []write) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for _, place := range node.Lhs {
			writes = append(writes, write{place: place})
		}
	case *ast.IncDecStmt:
		return []write{{place: node.X}}
	case *ast.RangeStmt:
		return []write{{place: node.Key}, {place: node.Value}}
	case *ast.SendStmt:
		return []write{{node.Chan, true}}
	case *ast.CallExpr:
		return c.writesOfCall(node)
	}
	return writes
}

// changesFirstArgument has the starts of the names of such functions, by package.
var changesFirstArgument = map[string][]string{
	"":            {"clear", "copy", "delete"},
	"maps":        {"Copy", "DeleteFunc", "Insert"},
	"slices":      {"Compact", "Delete", "Insert", "Replace", "Reverse", "Sort"},
	"sort":        {"Float64s", "Ints", "Slice", "Sort", "Stable", "Strings"},
	"sync/atomic": {"Add", "And", "CompareAndSwap", "Or", "Store", "Swap"},
}

func (c *checker) writesOfCall(call *ast.CallExpr) (writes []write) {
	callee := typeutil.Callee(c.info, call)
	if callee == nil {
		return nil
	}
	if function, ok := callee.(*types.Func); ok {
		signature := function.Origin().Signature()
		for i, arg := range call.Args {
			if last := signature.Params().Len() - 1; last >= 0 && c.writtenThrough[signature.Params().At(min(i, last))] {
				writes = append(writes, write{arg, true})
			}
		}
		if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && signature.Recv() != nil {
			if c.changesReceiver(function.Origin()) {
				takesAddress := is[*types.Pointer](signature.Recv().Type()) && !c.anyType(method.X, is[*types.Pointer])
				writes = append(writes, write{method.X, !takesAddress})
			}
			return writes
		}
	}
	name := callee.Name()
	startsName := func(start string) bool { return strings.HasPrefix(name, start) && !strings.Contains(name, "Sorted") }
	if len(call.Args) > 0 && slices.ContainsFunc(changesFirstArgument[packagePath(callee)], startsName) {
		writes = append(writes, write{call.Args[0], true})
	}
	return writes
}

// changesReceiver knows the methods of this package, and those of the standard library's generators, counters and containers.
func (c *checker) changesReceiver(method *types.Func) bool {
	path := packagePath(method)
	if isRand(path) || slices.Contains([]string{"sync", "sync/atomic", "bytes", "container/list"}, path) {
		return !slices.Contains([]string{"Load", "Len", "String", "Front", "Back", "Next", "Prev"}, method.Name())
	}
	return c.writtenThrough[method.Signature().Recv()]
}

// owners visits the variables whose data a write may change, and says whether it is data that they refer to.
func (c *checker) owners(w write, followed map[*types.Var]bool, visit func(v *types.Var, through bool)) {
	switch place := ast.Unparen(w.place).(type) {
	case *ast.Ident:
		v, ok := c.info.Uses[place].(*types.Var)
		if !ok || followed[v] {
			return
		}
		followed[v] = true
		visit(v, w.through)
		if w.through {
			for _, source := range c.sources[v] {
				c.owners(write{source, true}, followed, visit)
			}
		}
	case *ast.SelectorExpr:
		if selection := c.info.Selections[place]; selection != nil {
			c.owners(write{place.X, w.through || selection.Indirect()}, followed, visit)
		} else {
			c.owners(write{place.Sel, w.through}, followed, visit)
		}
	case *ast.IndexExpr:
		c.owners(write{place.X, w.through || !c.anyType(place.X, is[*types.Array])}, followed, visit)
	case *ast.SliceExpr:
		c.owners(write{place.X, !c.anyType(place.X, is[*types.Array])}, followed, visit)
	case *ast.StarExpr:
		c.owners(write{place.X, true}, followed, visit)
	case *ast.UnaryExpr:
		if place.Op == token.AND {
			c.owners(write{place.X, false}, followed, visit)
		}
	}
}

func (c *checker) findSources(root inspector.Cursor) {
	c.sources = map[*types.Var][]ast.Expr{}
	note := func(place, source ast.Expr) {
		if name, ok := place.(*ast.Ident); ok {
			if v, ok := c.info.ObjectOf(name).(*types.Var); ok && !isPackageVariable(v) {
				c.sources[v] = append(c.sources[v], source)
			}
		}
	}
	for at := range root.Preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil), (*ast.RangeStmt)(nil)) {
		switch node := at.Node().(type) {
		case *ast.AssignStmt:
			for i, source := range node.Rhs {
				note(node.Lhs[i], source)
			}
		case *ast.ValueSpec:
			for i, source := range node.Values {
				note(node.Names[i], source)
			}
		case *ast.RangeStmt:
			note(node.Value, node.X)
		}
	}
}

// findWrittenThrough goes round until it learns nothing, since a function may hand its parameter on to another.
func (c *checker) findWrittenThrough(root inspector.Cursor) {
	c.writtenThrough = map[*types.Var]bool{}
	for known := -1; known < len(c.writtenThrough); {
		known = len(c.writtenThrough)
		for at := range root.Preorder() {
			for _, w := range c.writesOf(at.Node()) {
				c.owners(w, map[*types.Var]bool{}, func(v *types.Var, through bool) {
					if through && (v.Kind() == types.ParamVar || v.Kind() == types.RecvVar) {
						c.writtenThrough[v] = true
					}
				})
			}
		}
	}
}
