//! C++ names as Compiler Explorer shows them, and `demangle`.

use ptxplore_core::{Code, demangle, syntax::Kind};

use crate::support::*;

const FUNCTIONS: &[&str] = &[
    "f()",
    "scale(float*, float const*, int&&)",
    "ns::inner::f(unsigned long long, ...)",
    "(anonymous namespace)::f((anonymous namespace)::S)",
    "void (anonymous namespace)::f<4>(int)",
    "void sum<float, 256u, (Mode)1, -1, true>(float*, std::array<int, 3ul>)",
    "unsigned int* ns::get<ns::A<ns::B<int> > >(int (*)(int), float (&) [4])",
    "void apply<main::{lambda(int)#1}>(main::{lambda(int)#1})",
    "main::{lambda(int)#1}::operator()(int) const",
    "main::'lambda'(int)::operator()(int) const",
    "std::enable_if<((4)>(2)), void>::type f<4>(int)",
    "decltype ({parm#1}+{parm#2}) add<int>(int, int)",
    "Disc::area() const",
    "Disc::~Disc()",
    "V::operator[](int)",
    "V::operator+=(V const&)",
    "V::operator->()",
    "V::operator%(int)",
    "V::operator/(int)",
    "V::operator,(V)",
    "V::operator float() const",
    "operator<(V, V)",
    "V operator<< <int>(V, int)",
    "operator new(unsigned long)",
    "operator delete[](void*)",
    "name[abi:cxx11](int)",
];

const VARIABLES: &[&str] = &[
    "ns::table",
    "(anonymous namespace)::table",
    "reduce(float*, int)::tile",
    "void reduce<float, 256>(float*)::tile",
    "Traits<float>::value",
    "pi<float>",
    "vtable for Disc",
    "vtable for ns::Box<int>",
    "guard variable for f()::x",
];

const WITH_FUNCTION: &str = "\
.extern .func (.param .b32 result) NAME
(
    .param .b32 NAME_param_0
)
;
.global .u64 table[3] = {0, NAME, NAME};
.visible .entry NAME(
    .param .align 8 .b8 NAME_param_0[16],
    .param .u32 NAME_param_1
)
{
    ld.param.u32 %r1, [NAME_param_0+4];
    mov.u64 %rd1, NAME;
    call.uni (retval0),
    NAME,
    (
    param0
    );
    call.uni NAME, (param0);
}
.func NAME()
{
    ret;
}
";

const WITH_VARIABLE: &str = "\
.global .align 8 .u64 NAME[2] = {generic(NAME)+8, NAME};
.global .u32 NAME = 1;
.shared .u32 NAME;
.entry k()
{
    .shared .align 4 .b8 NAME[1024];
    mov.u32 %r1, NAME;
    ld.shared.f32 %f1, [NAME+4];
    st.shared.f32 [NAME], %f1;
}
";

fn assert_read_as_one_name(template: &str, name: &str) {
    let outline = |text: &str, name: &str| -> Vec<(Kind, String)> {
        let document = parse_valid(text);
        let nodes = all_nodes(&document).into_iter().filter(|node| node.kind() != Kind::Wrapper);
        let word = |text: &str| text.replace('\u{A0}', " ").replace(name, "NAME");
        nodes.map(|node| (node.kind(), word(if node.has_children() { "" } else { node.text() }))).collect()
    };
    let (expected, text) = (outline(template, "NAME"), template.replace("NAME", name));
    assert!(codes(&parse_valid(&text)).contains(&Code::DemangledNames), "{name}");
    let from_the_web = format!("```\n{text}```\n").replace(' ', "\u{A0}").replace('\n', "\r\n");
    for text in [text.replace('\n', "\r\n"), from_the_web, text] {
        assert_eq!(outline(&text, name), expected, "{text}");
    }
}

#[test]
fn function_names() {
    FUNCTIONS.iter().for_each(|name| assert_read_as_one_name(WITH_FUNCTION, name));
}

#[test]
fn variable_names() {
    VARIABLES.iter().for_each(|name| assert_read_as_one_name(WITH_VARIABLE, name));
}

#[test]
fn plain_ptx_is_not_taken_for_cpp() {
    let document = parse_valid(".entry k() { .reg .b32 r<4>, s <2>; call f, (r1); }\n.func g ( ) { ret; }");
    assert_eq!(codes(&document), [Code::Snippet]);
}

#[test]
fn demangling() {
    for (mangled, full, short) in [
        ("_Z5scalePfPKffi", "scale(float*, float const*, float, int)", "scale"),
        ("_ZN2ns3sumIfEEvPT_", "void ns::sum<float>(float*)", "sum<…>"),
        ("_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f()", "f"),
        ("_ZNK4Disc4areaEv", "Disc::area() const", "area"),
        ("_ZN1VltES_", "V::operator<(V)", "operator<"),
        ("_ZN1VclIN2ns1TEEEvT_", "void V::operator()<ns::T>(ns::T)", "operator()<…>"),
        ("_ZN1VlsIN2ns1TEEEvT_", "void V::operator<< <ns::T>(ns::T)", "operator<< <…>"),
        ("_ZN1VptEv", "V::operator->()", "operator->"),
        ("_ZN1VcvN2ns1TEEv", "V::operator ns::T()", "operator ns::T"),
        ("_Z12operator_sumIN2ns1TEEvv", "void operator_sum<ns::T>()", "operator_sum<…>"),
        ("_ZN3BoxIiE3getEv", "Box<int>::get()", "get"),
        ("_ZN7kernels3add17h0123456789abcdefE", "kernels::add", "add"),
        ("_RNvC7kernels3add", "kernels::add", "add"),
        ("_RINvC7kernels3addfE", "kernels::add::<f32>", "add<…>"),
    ] {
        let name = demangle(mangled).unwrap();
        assert_eq!((&*name.full, &*name.short), (full, short));
    }
    for name in ["", "saxpy", "i", "_Z", "_Zé", "_Z99x", &format!("_Z1f{}i", "P".repeat(10_000))] {
        assert_eq!(demangle(name), None, "{name:.20}");
    }
}
