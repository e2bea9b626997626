//! How the parts of the state are written to a row.

/// Declares a stored struct. The fields in parentheses are always written; the rest only when they say something.
macro_rules! stored {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident($($given:ident: $given_type:ty),*) {
            $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $vis struct $name {
            $(pub(crate) $given: $given_type,)*
            $(
                $(#[$field_meta])*
                #[serde(default, skip_serializing_if = "crate::item::state::stored::is_default")]
                pub(crate) $field: $type,
            )*
        }

        impl $name {
            pub(crate) fn new($($given: $given_type),*) -> Self {
                Self { $($given,)* $($field: Default::default(),)* }
            }
        }
    };
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
