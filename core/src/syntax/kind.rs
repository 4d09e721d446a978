//! The vocabulary of the tree: what a node is, and what it is to its parent.

named_enum! {
    /// What a [`Node`](super::Node) is.
    pub enum Kind {
        /// `.version 9.2`
        Version = "version",
        /// `.target sm_80, debug`
        Target = "target",
        /// `.address_size 64`
        AddressSize = "address_size",
        /// `.file 1 "a.cu"`
        File = "file",
        /// `.pragma "nounroll";`
        Pragma = "pragma",
        /// `.alias other_name, function;`
        Alias = "alias",
        /// `.section .debug_info { … }`
        Section = "section",
        /// Consecutive rows of a section. They become nodes when first asked for.
        DataRun = "data_run",
        /// `.b8 1, 17, 0`
        DataRow = "data_row",
        /// `.nv_intermediate_source_section { … }`
        SourceSection = "source_section",
        /// `.code_block { … }`, in a source section.
        CodeBlock = "code_block",
        /// Another language's text, from `.source_begin` to `.source_end`.
        SourceText = "source_text",
        /// An `@@DWARF` line of PTX 1.x.
        DwarfLine = "dwarf_line",
        /// `#line 4 "a.ptx"`, left by a C preprocessor.
        LineMarker = "line_marker",
        /// Text around the PTX: a code fence, or a banner of `cuobjdump`.
        Wrapper = "wrapper",
        /// Statements outside any function.
        Fragment = "fragment",
        /// A directive that this library does not know.
        UnknownDirective = "unknown_directive",
        /// Text skipped after a syntax error.
        Error = "error",

        /// An `.entry` or a `.func`, with a body or without.
        Function = "function",
        /// `(.param .b32 a, .param .b32 b)`
        ParameterList = "parameter_list",
        /// `.param .u64 .ptr .global out`
        Parameter = "parameter",
        /// `.maxntid 256, 1, 1`, `.noreturn` and their kin.
        FunctionDirective = "function_directive",
        /// `{ … }`, as a body or inside one.
        Block = "block",

        /// `.reg .b32 a, %r<4>;`
        Variable = "variable",
        /// One name of a variable statement, with its bounds and initialiser.
        Declarator = "declarator",
        /// `.align 16`
        Alignment = "alignment",
        /// `.attribute(.managed)`
        AttributeList = "attribute_list",
        /// `.unified(19, 95)`
        Attribute = "attribute",
        /// `.ptr .global .align 16`
        Pointer = "pointer",
        /// `[256]` or `[]`
        Dimension = "dimension",
        /// `{1, 2, 3}`, as an initialiser.
        InitializerList = "initializer_list",
        /// `filter_mode = nearest`
        Property = "property",
        /// `generic(table)`
        Generic = "generic",
        /// `0xFF00(table)`
        Mask = "mask",

        /// `LOOP:`
        Label = "label",
        /// `.loc 1 12 5`
        Loc = "loc",
        /// `.loc_intermediate 2 23 6`
        IntermediateLoc = "intermediate_loc",
        /// `inlined_at 1 40 3`
        InlinedAt = "inlined_at",
        /// `ways: .branchtargets A, B<3>;`
        BranchTargets = "branch_targets",
        /// `B<3>`, in a list of branch targets.
        LabelRange = "label_range",
        /// `known: .calltargets f, g;`
        CallTargets = "call_targets",
        /// `shape: .callprototype (.param .b32 _) _ ();`
        CallPrototype = "call_prototype",
        /// `@%p1 add.s32 %r1, %r2, 1;`
        Instruction = "instruction",
        /// `@%p1` or `@!%p1`
        Guard = "guard",
        /// `add`
        Opcode = "opcode",
        /// `.s32` or `.L2::cache_hint`, after an opcode.
        Modifier = "modifier",

        /// A use of a name that starts with `%`.
        Register = "register",
        /// A use of any other name: a label, variable, function or register.
        Symbol = "symbol",
        /// `%tid.x` or `%r1.b0`
        Component = "component",
        /// `_`
        Sink = "sink",
        /// `!%p1`
        Not = "not",
        /// `-%r1`
        Negate = "negate",
        /// `%r1|%p1`
        Pair = "pair",
        /// `{%f1, %f2}`
        Vector = "vector",
        /// `[%rd1+4]`
        Address = "address",
        /// `[map, {%r1, %r2}]`: a texture, surface or tensor with coordinates.
        Tuple = "tuple",
        /// `table[%r1+1]`
        Element = "element",
        /// `table+4`
        Offset = "offset",
        /// `(param0, param1)`, in a call.
        List = "list",

        /// `42`, `-0x2A`, `052U` or `WARP_SZ`
        Integer = "integer",
        /// `1.5e3`, `0f3F800000` or `0d3FF0000000000000`
        Float = "float",
        /// `"text"`
        String = "string",
        /// `~1`
        Unary = "unary",
        /// `1 << 4`
        Binary = "binary",
        /// `1 ? 2 : 3`
        Conditional = "conditional",
        /// `(.u64) 1`
        Cast = "cast",
        /// `(1 + 2)`
        Parenthesized = "parenthesized",
        /// The operator of a unary or binary expression.
        Operator = "operator",

        /// A name where it is declared.
        Name = "name",
        /// A word of the language, such as `.global`, `.b32` or `sm_80`. Its field tells its job.
        Keyword = "keyword",
    }
}

impl Kind {
    /// Whether a node of this kind is one word, with neither children nor punctuation.
    pub(crate) fn is_atom(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Opcode
                | Modifier
                | Register
                | Symbol
                | Sink
                | Integer
                | Float
                | String
                | Operator
                | Name
                | Keyword
                | Wrapper
                | DwarfLine
                | LineMarker
                | SourceText
        )
    }
}

named_enum! {
    /// What a [`Node`](super::Node) is to its parent.
    pub enum Field {
        /// A top-level item of a module.
        Item = "item",
        /// A statement of a block or fragment.
        Statement = "statement",
        /// Text skipped after an error.
        Skipped = "skipped",
        /// The word that says which directive this is.
        Keyword = "keyword",
        /// The name of what is declared or set.
        Name = "name",
        /// What a directive, property or wrapper of a value holds.
        Value = "value",
        /// The function that an alias stands for.
        Aliasee = "aliasee",
        /// The number of a source file.
        File = "file",
        /// The path of a source file.
        Path = "path",
        /// When a source file was last changed.
        Timestamp = "timestamp",
        /// The size of a source file, or one bound of an array.
        Size = "size",
        /// A line in a source file.
        Line = "line",
        /// A column in a source file.
        Column = "column",
        /// The label of an inlined function's name.
        FunctionName = "function_name",
        /// The call that was inlined.
        InlinedAt = "inlined_at",
        /// The contents of a section.
        Data = "data",
        /// `.visible`, `.extern`, `.weak` or `.common`
        Linkage = "linkage",
        /// A state space.
        Space = "space",
        /// The bank of `.const[2]`.
        Bank = "bank",
        /// An alignment.
        Alignment = "alignment",
        /// An attribute, or a list of them.
        Attribute = "attribute",
        /// `.v2`, `.v4` or `.v8`
        Vector = "vector",
        /// A type.
        Type = "type",
        /// What a parameter points to.
        Pointer = "pointer",
        /// One declared name.
        Declarator = "declarator",
        /// The `N` of `%r<N>`.
        Count = "count",
        /// One dimension of an array.
        Dimension = "dimension",
        /// What follows `=`.
        Initializer = "initializer",
        /// The bits that a mask keeps.
        Mask = "mask",
        /// The return parameters.
        Returns = "returns",
        /// The input parameters.
        Parameters = "parameters",
        /// One parameter.
        Parameter = "parameter",
        /// A directive of a function.
        Directive = "directive",
        /// The body of a function.
        Body = "body",
        /// A label or function in a list of targets.
        Target = "target",
        /// The guard of an instruction.
        Guard = "guard",
        /// The register that a guard tests, or the second of a pair.
        Predicate = "predicate",
        /// The first word of an instruction.
        Opcode = "opcode",
        /// A modifier of an instruction or address.
        Modifier = "modifier",
        /// An operand of an instruction or operator.
        Operand = "operand",
        /// The name that an address, offset or component starts from.
        Base = "base",
        /// What is added to a base.
        Offset = "offset",
        /// The register that indexes an array.
        Index = "index",
        /// The `.x` of `%tid.x`.
        Selector = "selector",
        /// One of a list.
        Element = "element",
        /// An operator.
        Operator = "operator",
        /// What stands before an operator.
        Left = "left",
        /// What stands after an operator.
        Right = "right",
        /// What stands before `?`.
        Condition = "condition",
        /// What stands between `?` and `:`.
        Then = "then",
        /// What stands after `:`.
        Else = "else",
    }
}
