//! What follows the `=` of a variable.

use alloc::{format, vec::Vec};

use super::{
    context::{Context, Verdict, refuse},
    declaration::{Declared, unknown_word},
    gates::since,
    names::Found,
    scalar::value_of,
};
use crate::{
    Code, Diagnostic,
    isa::{Type, TypeKind},
    model::Meaning,
    syntax::{
        Field, Kind, Node,
        ast::{Function, Mask},
    },
    words::{counted, quoted},
};

const IMAGE_PROPERTIES: [&str; 6] =
    ["width", "height", "depth", "channel_data_type", "channel_order", "array_size"];
const SAMPLING_PROPERTIES: [&str; 4] = ["filter_mode", "addr_mode_0", "addr_mode_1", "addr_mode_2"];
const PROPERTY_VALUES: [&str; 7] =
    ["nearest", "linear", "wrap", "mirror", "clamp_ogl", "clamp_to_edge", "clamp_to_border"];

impl<'a> Context<'a, '_> {
    pub fn initializer(&mut self, declared: Declared<'a>) -> Verdict {
        let Some(value) = declared.declarator.node().child(Field::Initializer) else { return Ok(()) };
        let storage = declared.storage;
        let is_empty = value.kind() == Kind::InitializerList && !value.has_children();
        let message = match storage.space {
            _ if storage.is_extern => "an `.extern` variable gets its value where it is defined".into(),
            ".global" | ".const" if storage.value_type.name() == ".f16" && !is_empty => {
                "an `.f16` variable takes no initial value; declare it as `.b16` and give its bits".into()
            }
            ".global" | ".const" if declared.is_unsized() && is_empty => {
                "an array with no size needs at least one value".into()
            }
            ".global" | ".const" => {
                return self.nested(value, &declared.declarator.dimensions().collect::<Vec<_>>(), declared);
            }
            ".reg" => "a register takes no initial value; set it with `mov`".into(),
            space => {
                format!("a `{space}` variable takes no initial value; only `.global` and `.const` ones do")
            }
        };
        refuse(Code::BadInitializer, value, message)
    }

    /// The value of an array with these bounds, or with none, of one element.
    fn nested(&mut self, value: Node<'a>, bounds: &[Option<u64>], declared: Declared<'a>) -> Verdict {
        let (lanes, value_type) = (usize::from(declared.storage.lanes), declared.storage.value_type);
        if bounds.is_empty() && lanes == 1 {
            return self.scalar_value(value, value_type);
        }
        let name = || quoted(declared.declarator.name());
        if value.kind() != Kind::InitializerList {
            let what = if bounds.is_empty() { "a vector" } else { "an array" };
            return refuse(
                Code::BadInitializer,
                value,
                format!("{} is {}, so this must be {what} in braces", name(), declared.describe()),
            );
        }
        let Some((&bound, inner)) = bounds.split_first() else {
            let count = value.children().count();
            if count != lanes {
                return refuse(
                    Code::BadInitializer,
                    value,
                    format!("a `.v{lanes}` needs {lanes} values, but this has {count}"),
                );
            }
            return value.children().try_for_each(|lane| self.scalar_value(lane, value_type));
        };
        let room = bound
            .filter(|&bound| bound > 0)
            .and_then(|bound| usize::try_from(bound).ok())
            .unwrap_or(usize::MAX);
        let mut elements = value.children();
        elements.by_ref().take(room).try_for_each(|element| self.nested(element, inner, declared))?;
        let Some(extra) = elements.next() else { return Ok(()) };
        let message = format!(
            "there is room for {}, but the list has {}",
            counted(room, "element"),
            value.children().count()
        );
        Err(Diagnostic::error(Code::BadInitializer, extra.span(), message)
            .with_related(declared.name().span(), format!("{} is {}", name(), declared.describe()))
            .into())
    }

    fn scalar_value(&mut self, value: Node<'a>, wanted: &Type) -> Verdict {
        match value.kind() {
            // Tables of millions of bytes take this way, which decodes nothing.
            Kind::Integer if wanted.is_integer_or_bits() => Ok(()),
            _ if wanted.holds == TypeKind::Opaque => properties(value, wanted),
            Kind::InitializerList => refuse(
                Code::BadInitializer,
                value,
                format!("one `{}` belongs here, with no braces", wanted.name()),
            ),
            // `ptxas` ignores the name of a property in an array of numbers.
            Kind::Property => Err(Diagnostic::warning(
                Code::Tolerated,
                value.span(),
                "only a texture, sampler or surface has properties",
            )
            .into()),
            Kind::Mask => Mask::cast(value).map_or(Ok(()), |mask| self.masked(mask, wanted)),
            _ if is_address(value) => self.address_value(value, wanted, false),
            _ => number(value, wanted),
        }
    }

    fn masked(&mut self, mask: Mask<'a>, wanted: &Type) -> Verdict {
        let node = mask.node();
        let (Some(bits), Some(value)) = (node.child(Field::Mask), node.child(Field::Value)) else {
            return Ok(());
        };
        self.feature(since!(7, 1), bits, "a mask")?;
        if !(0..8).any(|byte| mask.mask() == Some(0xFF << (8 * byte))) {
            return refuse(Code::BadConstant, bits, "a mask picks one whole byte, as `0xFF` and `0xFF00` do");
        }
        if is_address(value) {
            return self.address_value(value, wanted, true);
        }
        match value_of(value)?.as_u64() {
            Some(_) => number(value, wanted),
            None => refuse(Code::BadConstant, value, "a mask takes an integer or an address"),
        }
    }

    /// `table`, `generic(table)`, or either with an offset.
    fn address_value(&mut self, value: Node<'a>, wanted: &Type, is_masked: bool) -> Verdict {
        let base =
            if value.kind() == Kind::Offset { value.child(Field::Base).unwrap_or(value) } else { value };
        let name = base.child(Field::Base).unwrap_or(base);
        self.feature(since!(2, 1), value, "an address as an initial value")?;
        if base.kind() == Kind::Generic {
            self.directive_gate("generic", base)?;
        }
        if let Some(offset) = value.child(Field::Offset)
            && value_of(offset)?.as_u64().is_none()
        {
            return refuse(Code::BadConstant, offset, "an offset must be an integer");
        }
        match self.find(name) {
            Some(found) => {
                self.addressable(name, found, name == value).map_err(|error| found.cite(*error))?
            }
            None => self.undeclared(name),
        }
        match wanted.name() {
            ".u32" | ".u64" => Ok(()),
            ".u8" if is_masked => Ok(()),
            other => {
                let needed = if is_masked {
                    "a byte of an address needs `.u8`"
                } else {
                    "an address needs `.u64` or `.u32`"
                };
                refuse(Code::BadInitializer, value, format!("{needed}, but the variable is `{other}`"))
            }
        }
    }

    fn addressable(&self, name: Node<'a>, found: Found, is_alone: bool) -> Verdict {
        match (found, found.meaning()) {
            (Found::Unknown, _) => Ok(()),
            (_, Some(Meaning::Variable(storage))) if matches!(storage.space, ".global" | ".const") => Ok(()),
            (_, Some(Meaning::Function)) if !is_alone => refuse(
                Code::BadInitializer,
                name,
                "a function's address takes neither `generic` nor an offset",
            ),
            (Found::Declared(symbol), Some(Meaning::Function)) => {
                match self.node(symbol.declaration).and_then(Function::cast) {
                    Some(kernel) if kernel.is_entry() => {
                        self.feature(since!(3, 1, sm 35), name, "a kernel's address")
                    }
                    _ => Ok(()),
                }
            }
            _ => {
                let message = format!(
                    "{} is {}, but an initial value can point only to a function or to `.global` or `.const` memory",
                    quoted(name.text()),
                    found.describe_kind()
                );
                refuse(Code::BadInitializer, name, message)
            }
        }
    }
}

fn is_address(value: Node<'_>) -> bool {
    matches!(value.kind(), Kind::Symbol | Kind::Register | Kind::Generic | Kind::Offset)
}

fn number(value: Node<'_>, wanted: &Type) -> Verdict {
    let constant = value_of(value)?;
    let is = match (constant.as_u64().is_some(), wanted.holds) {
        (_, TypeKind::Bits) | (true, TypeKind::Signed | TypeKind::Unsigned) | (false, TypeKind::Float) => {
            return Ok(());
        }
        (true, _) => "an integer",
        (false, _) => "a floating-point number",
    };
    let error = Diagnostic::error(
        Code::BadInitializer,
        value.span(),
        format!("{} is {is}, but the variable is `{}`", quoted(value.text()), wanted.name()),
    );
    Err(match wanted.holds {
        TypeKind::Float if value.field() != Field::Value => {
            error.with_fix(format!("Write `{constant}.0`"), value.span(), format!("{constant}.0"))
        }
        TypeKind::Halves => error.with_help("declare it as `.b32` and give its bits"),
        _ => error,
    }
    .into())
}

/// The value of a texture, sampler or surface.
fn properties(value: Node<'_>, opaque: &Type) -> Verdict {
    let groups: [&[&str]; 3] = match opaque.name() {
        ".texref" => [
            &IMAGE_PROPERTIES,
            &SAMPLING_PROPERTIES,
            &["normalized_coords", "num_mipmap_levels", "num_samples"],
        ],
        ".samplerref" => [&[], &SAMPLING_PROPERTIES, &["force_unnormalized_coords"]],
        _ => [&IMAGE_PROPERTIES, &[], &["memory_layout"]],
    };
    let known = groups.into_iter().flatten().copied();
    let not_properties = |node| {
        refuse(
            Code::BadInitializer,
            node,
            format!(
                "a `{}` takes named properties in braces, as in `{{{} = …}}`",
                opaque.name(),
                known.clone().next().unwrap_or_default()
            ),
        )
    };
    if value.kind() != Kind::InitializerList {
        return not_properties(value);
    }
    for property in value.children() {
        let (Some(name), Some(setting)) = (property.child(Field::Name), property.child(Field::Value)) else {
            return not_properties(property);
        };
        if !known.clone().any(|known| known == name.text()) {
            return unknown_word(name, &format!("a property of a `{}`", opaque.name()), known);
        }
        if setting.kind() == Kind::Keyword && !PROPERTY_VALUES.contains(&setting.text()) {
            return unknown_word(setting, "a filter or address mode", PROPERTY_VALUES.into_iter());
        }
    }
    Ok(())
}
