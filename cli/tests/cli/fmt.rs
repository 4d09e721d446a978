//! `ptxplore fmt`

use std::{fs, path::PathBuf};

use tempfile::TempDir;

use crate::support::{DUMP, run, run_on};

const MESSY: &str = "mov.b32 %r1,1;ret;";
const ALIGNED: &str = "mov.b32 %r1, 1;\nret;\n";

fn file_with(bytes: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("kernel.ptx");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

#[test]
fn prints_either_style() {
    let aligned = run_on(&["fmt", "-"], MESSY);
    assert_eq!((aligned.status, &*aligned.stdout, &*aligned.stderr), (0, ALIGNED, ""));
    assert_eq!(run_on(&["fmt", "--compact", "-"], ALIGNED).stdout, "mov.b32%r1,1;ret;\n");
}

#[test]
fn a_pipe_gets_every_byte() {
    let text = ".pragma \"\x1B[31m\x7F\";  // \x1B]0;title\x07\n";
    assert_eq!(run_on(&["fmt", "-"], text).stdout, text);
}

#[test]
fn errors_are_reported_beside_the_text() {
    let result = run_on(&["fmt", "-"], "ld.b32  %r1,[%rd1-4];ret ;");
    assert_eq!((result.status, &*result.stdout), (1, "ld.b32  %r1,[%rd1-4];\nret;\n"));
    assert!(result.stderr.contains("unexpected-token"), "{result:?}");
}

#[test]
fn check_tells_whether_the_file_would_change() {
    let messy = run_on(&["fmt", "--check", "-"], MESSY);
    assert_eq!((messy.status, &*messy.stdout, &*messy.stderr), (1, "", "-: not formatted\n"));
    assert_eq!(run_on(&["fmt", "--check", "-"], ALIGNED).status, 0);
    assert_eq!(run_on(&["fmt", "--check", "--compact", "-"], ALIGNED).status, 1);
    assert_eq!(run_on(&["fmt", "--check", "-"], &format!("\u{FEFF}{ALIGNED}")).status, 1);
}

#[test]
fn one_module_of_a_dump() {
    assert!(run(&["fmt", DUMP]).stdout.matches(".version").count() > 1);
    assert_eq!(run(&["fmt", "--module", "2", DUMP]).stdout.matches(".version").count(), 1);
}

#[test]
fn write_replaces_a_file_only_if_it_changes() {
    let (folder, path) = file_with(MESSY);
    let written = run(&["fmt", "--write", path.to_str().unwrap()]);
    assert_eq!((written.status, &*written.stdout), (0, ""));
    assert_eq!(fs::read_to_string(&path).unwrap(), ALIGNED);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    let long_ago = std::time::UNIX_EPOCH;
    fs::File::options().write(true).open(&path).unwrap().set_modified(long_ago).unwrap();
    assert_eq!(run(&["fmt", "--write", path.to_str().unwrap()]).status, 0);
    assert_eq!(fs::metadata(&path).unwrap().modified().unwrap(), long_ago);
}

#[cfg(unix)]
#[test]
fn write_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, path) = file_with(MESSY);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o754)).unwrap();
    let link = folder.path().join("link.ptx");
    symlink(&path, &link).unwrap();
    assert_eq!(run(&["fmt", "--write", link.to_str().unwrap()]).status, 0);
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&path).unwrap(), ALIGNED);
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o754);
}

#[test]
fn write_refuses_what_would_lose_text() {
    assert_eq!(run_on(&["fmt", "--write", "-"], MESSY).status, 2);
    let cases: [(&[u8], &[&str], i32, &str); 3] = [
        (b"ret ; // caf\xE9", &[], 2, "do not decode"),
        (MESSY.as_bytes(), &["--module", "1"], 2, "--module"),
        (b"\xEF\xBB\xBF__global__ void k() { }", &[], 1, "not-ptx"),
    ];
    for (bytes, options, status, reason) in cases {
        let (_folder, path) = file_with(bytes);
        let result = run(&[&["fmt", "--write", path.to_str().unwrap()], options].concat());
        assert_eq!(result.status, status);
        assert!(result.stderr.contains(reason), "{result:?}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn a_file_past_the_limit_is_refused_and_not_printed_in_part() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(ptxplore_core::limits::MAX_TEXT_BYTES as u64 + 1).unwrap();
    let result = run(&["fmt", file.path().to_str().unwrap()]);
    assert_eq!((result.status, &*result.stdout), (2, ""));
    assert!(result.stderr.ends_with("the file is longer than the limit of 256 MiB\n"), "{}", result.stderr);
}
