import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import EXAMPLES, FIXTURES, SAXPY, command

import ptxplore

BROKEN = ".version 8.0\n.target sm_80\n.entry k() {\n  ld.global.f32 %f1, [%rd1-4];\n}\n"


@pytest.mark.parametrize("name", ["stats", "accesses", "anatomy"])
def test_a_result_has_the_commands_fields_and_text(name):
    file = EXAMPLES / "hopper.ptx"
    result = getattr(ptxplore, name)(file)
    assert result.to_dict() == json.loads(command(name, file, "--format=json").stdout)
    assert str(result) == repr(result) == command(name, file).stdout.rstrip("\n")
    copy = pickle.loads(pickle.dumps(result))
    assert (copy, str(copy)) == (result, str(result))


def test_texts_are_the_commands():
    assert ptxplore.format(SAXPY) == repr(ptxplore.format(SAXPY)) == command("fmt", SAXPY).stdout
    assert ptxplore.format(SAXPY, compact=True) == command("fmt", "--compact", SAXPY).stdout
    assert ptxplore.lift(SAXPY) == command("lift", SAXPY).stdout
    assert f"{ptxplore.parse(SAXPY)}\n" == command("ast", SAXPY).stdout


def test_fields_are_attributes_and_keys():
    stats = ptxplore.stats(SAXPY)
    assert stats.functions[0].name == stats["functions"][0]["name"] == "saxpy"
    assert dict(stats.opcodes)["fma"] == 1
    [module] = ptxplore.parse(SAXPY).modules
    assert module.target == "sm_80"
    assert "function" in [item.kind for item in module.items]
    assert not hasattr(stats, "nothing")


def test_check_lists_errors_and_the_other_analyses_raise_them(tmp_path):
    file = tmp_path / "broken.ptx"
    file.write_text(BROKEN)
    found = ptxplore.check(file)
    assert (found.errors[0].code, found.errors[0].line) == ("unexpected-token", 4)
    assert f"{found}\n" == command("check", file).stdout
    assert ptxplore.parse(BROKEN).diagnostics.errors
    assert ptxplore.check(SAXPY) == []
    for analysis in [ptxplore.stats, ptxplore.format, ptxplore.lift, ptxplore.accesses, ptxplore.anatomy]:
        with pytest.raises(ptxplore.PtxError, match=r"\[%rd1-4\]") as raised:
            analysis(BROKEN)
        assert raised.value.diagnostics.errors[0].line == 4


def test_explain():
    instruction = "mad.lo.s32 %r1, %r3, %r4, %r5"
    answer = ptxplore.explain(instruction)
    assert (answer.opcode, answer.operands[0].role) == ("mad", "write")
    assert f"{answer}\n" == command("explain", instruction).stdout
    assert [it.opcode for it in ptxplore.explain("ret; exit;").instructions] == ["ret", "exit"]
    assert ptxplore.explain("%tid.x").instructions == []
    with pytest.raises(ptxplore.PtxError):
        ptxplore.explain("madd.lo.s32 %r1, %r2")


def test_diff():
    text = SAXPY.read_text()
    assert ptxplore.diff(text, text.replace("%f2", "%f0")).same
    changed = ptxplore.diff(text, text.replace("setp.ge", "setp.gt"))
    assert not changed.same
    assert "setp.gt" in changed.parts[0].rows[0].new.text
    assert "setp.gt" in str(changed)
    renamed = ptxplore.diff(text, text.replace("saxpy", "axpy"), pairs={"saxpy": "axpy"})
    assert all(part.old and part.new for part in renamed.parts)
    patch = FIXTURES / "intake/whole-module.diff"
    assert ptxplore.diff(patch).to_dict() == json.loads(command("diff", patch, "--format=json").stdout)
    with pytest.raises(ValueError, match="no diff"):
        ptxplore.diff(text)


def test_threads_can_share_documents():
    one, other = ptxplore.parse(SAXPY), ptxplore.parse(EXAMPLES / "vector_add.ptx")
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(ptxplore.diff, [one, other, one] * 5, [other, one, one] * 5)
        assert [it.same for it in results] == [False, False, True] * 5


def test_a_launch_is_a_mapping_or_a_file():
    file, launch = EXAMPLES / "transpose.ptx", EXAMPLES / "transpose.launch.json"
    judged = ptxplore.accesses(file, launch=launch)
    assert judged == ptxplore.accesses(file, launch=json.loads(launch.read_text()))
    assert not judged.functions[0].block_assumed
    with pytest.raises(ValueError, match=r"did you mean `block`\?$"):
        ptxplore.accesses(file, launch={"blocks": 32})


def test_real_registers():
    cost = FIXTURES / "cost"
    found = ptxplore.stats(cost / "spill.ptx", assembled=cost / "sm_80.cubin", gpu="A100")
    options = ["--assembled", cost / "sm_80.cubin", "--gpu=A100", "--format=json"]
    assert found.to_dict() == json.loads(command("stats", cost / "spill.ptx", *options).stdout)
    assert {it.name: it.assembled for it in found.functions}["spill"].registers == 32


@pytest.mark.parametrize(("name", "entries"), [("ci-log.txt", 1), ("lz4.fatbin", 2), ("libtwo.so", 4)])
def test_wrapped_ptx_as_a_path_or_bytes(name, entries):
    file = FIXTURES / "intake" / name
    assert ptxplore.stats(file).entries == ptxplore.stats(file.read_bytes()).entries == entries


def test_one_module_of_several():
    dump = SAXPY.read_text() + (EXAMPLES / "vector_add.ptx").read_text()
    assert [it.name for it in ptxplore.stats(ptxplore.parse(dump, module=2)).functions] == ["vector_add"]
    with pytest.raises(ValueError, match="no module 3"):
        ptxplore.parse(dump, module=3)
    with pytest.raises(ValueError, match="`function=`"):
        ptxplore.anatomy(dump)


def test_what_is_no_source(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.ptx"):
        ptxplore.check(tmp_path / "missing.ptx")
    with pytest.raises(ptxplore.PtxError, match=r"pathlib\.Path"):
        ptxplore.stats(str(SAXPY))
    with pytest.raises(TypeError, match="not int"):
        ptxplore.check(3)
