//! Serialising to plain JavaScript values.
//!
//! Every result passes through here, so no record can miss either change: a `Span` gets offsets that index a
//! JavaScript string, and an integer that a number cannot hold exactly becomes a decimal string.

use serde::{
    Serialize, Serializer,
    ser::{self, Error as _, Impossible},
};
use wasm_bindgen::JsValue;

const MAX_SAFE_INTEGER: u64 = js_sys::Number::MAX_SAFE_INTEGER as u64;

/// Makes objects, arrays and primitives of `value`. `to_utf16` converts the offsets of its spans.
pub fn to_js(value: &impl Serialize, to_utf16: &dyn Fn(u32) -> u32) -> Result<JsValue, JsValue> {
    let adapted = Adapted { inner: value, to_utf16, is_in_span: false };
    Ok(adapted.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

/// A value, a serialiser or a half-written collection that hands the changes on to what is inside it.
struct Adapted<'a, T> {
    inner: T,
    to_utf16: &'a dyn Fn(u32) -> u32,
    is_in_span: bool,
}

impl<'a, T> Adapted<'a, T> {
    fn adapt<U>(&self, inner: U) -> Adapted<'a, U> {
        Adapted { inner, to_utf16: self.to_utf16, is_in_span: self.is_in_span }
    }

    fn try_map<U, E>(self, open: impl FnOnce(T) -> Result<U, E>) -> Result<Adapted<'a, U>, E> {
        Ok(Adapted { inner: open(self.inner)?, to_utf16: self.to_utf16, is_in_span: self.is_in_span })
    }
}

impl<T: Serialize + ?Sized> Serialize for Adapted<'_, &T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.inner.serialize(self.adapt(serializer))
    }
}

macro_rules! unchanged {
    ($($method:ident($($argument:ident: $type:ty),*);)*) => {$(
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.inner.$method($($argument),*)
        }
    )*};
}

/// Shapes that no record has.
macro_rules! unsupported {
    ($($method:ident($($type:ty),*);)*) => {$(
        fn $method(self, $(_: $type),*) -> Result<Impossible<S::Ok, S::Error>, S::Error> {
            Err(S::Error::custom(concat!(stringify!($method), " is not supported")))
        }
    )*};
}

impl<'a, S: Serializer> Serializer for Adapted<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeSeq = Adapted<'a, S::SerializeSeq>;
    type SerializeTuple = Adapted<'a, S::SerializeSeq>;
    type SerializeMap = Adapted<'a, S::SerializeMap>;
    type SerializeStruct = Adapted<'a, S::SerializeStruct>;
    type SerializeTupleStruct = Impossible<S::Ok, S::Error>;
    type SerializeTupleVariant = Impossible<S::Ok, S::Error>;
    type SerializeStructVariant = Impossible<S::Ok, S::Error>;

    fn serialize_struct(self, name: &'static str, length: usize) -> Result<Self::SerializeStruct, S::Error> {
        Self { is_in_span: name == "Span", ..self }.try_map(|inner| inner.serialize_struct(name, length))
    }

    fn serialize_u32(self, value: u32) -> Result<S::Ok, S::Error> {
        self.inner.serialize_u32(if self.is_in_span { (self.to_utf16)(value) } else { value })
    }

    fn serialize_u64(self, value: u64) -> Result<S::Ok, S::Error> {
        if value > MAX_SAFE_INTEGER {
            self.inner.collect_str(&value)
        } else {
            self.inner.serialize_u64(value)
        }
    }

    fn serialize_i64(self, value: i64) -> Result<S::Ok, S::Error> {
        let is_safe = value.unsigned_abs() <= MAX_SAFE_INTEGER;
        if is_safe { self.inner.serialize_i64(value) } else { self.inner.collect_str(&value) }
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Self::SerializeSeq, S::Error> {
        self.try_map(|inner| inner.serialize_seq(length))
    }

    fn serialize_tuple(self, length: usize) -> Result<Self::SerializeTuple, S::Error> {
        self.serialize_seq(Some(length))
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Self::SerializeMap, S::Error> {
        self.try_map(|inner| inner.serialize_map(length))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<S::Ok, S::Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        let value = self.adapt(value);
        self.inner.serialize_newtype_variant(name, index, variant, &value)
    }

    unchanged! {
        serialize_bool(value: bool);
        serialize_i8(value: i8);
        serialize_i16(value: i16);
        serialize_i32(value: i32);
        serialize_u8(value: u8);
        serialize_u16(value: u16);
        serialize_f32(value: f32);
        serialize_f64(value: f64);
        serialize_char(value: char);
        serialize_str(value: &str);
        serialize_bytes(value: &[u8]);
        serialize_none();
        serialize_unit();
        serialize_unit_struct(name: &'static str);
        serialize_unit_variant(name: &'static str, index: u32, variant: &'static str);
    }

    unsupported! {
        serialize_tuple_struct(&str, usize);
        serialize_tuple_variant(&str, u32, &str, usize);
        serialize_struct_variant(&str, u32, &str, usize);
    }
}

macro_rules! collection {
    ($trait:ident over $inner:ident: $($method:ident($($key:ident)?)),*) => {
        impl<S: ser::$inner> ser::$trait for Adapted<'_, S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($key: &'static str,)?
                value: &T,
            ) -> Result<(), S::Error> {
                self.inner.$method($($key,)? &self.adapt(value))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.inner.end()
            }
        }
    };
}

collection!(SerializeSeq over SerializeSeq: serialize_element());
collection!(SerializeTuple over SerializeSeq: serialize_element());
collection!(SerializeMap over SerializeMap: serialize_key(), serialize_value());
collection!(SerializeStruct over SerializeStruct: serialize_field(key));
