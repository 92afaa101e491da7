//! Two trees to changes, by resource and by key path.
