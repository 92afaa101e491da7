//! Holds the table to its schema.

use itertools::Itertools;

use super::*;

#[test]
fn the_table_is_well_formed() {
    let names = table().programs.iter().flat_map(|row| row.names.iter());
    assert_eq!(names.duplicates().collect_vec(), [""; 0], "each program has one row");
    for row in &table().programs {
        assert!(!row.names.is_empty() || !row.paths.is_empty(), "a row has no name");
        assert!(!row.grammar().commands.is_empty(), "{} has no commands", &*row.names);
    }
}

#[test]
fn each_name_in_a_row_leads_to_another() {
    let table = table();
    let of_programs = table.programs.iter().filter_map(|row| row.proxy.as_ref());
    let of_proxies = table.proxies.values().filter_map(|proxy| proxy.like.as_ref());
    for name in of_programs.chain(of_proxies).chain(table.managers.values().map(|manager| &manager.proxy)) {
        assert!(table.proxies.contains_key(name), "no proxy {name}");
    }
    for row in &table.programs {
        let names = &*row.names;
        assert!(row.mirrors.iter().all(|name| table.mirrors.contains_key(name)), "{names}");
        assert!(row.bundles.iter().chain(row.like.as_deref()).all(|name| Program::at(name).is_some()), "{names}");
        for deed in row.commands.iter().flat_map(|command| &command.does) {
            if let Deed::Packages(managers) = deed {
                assert!(managers.iter().all(|name| table.managers.contains_key(name)), "{names}");
            }
        }
    }
}
