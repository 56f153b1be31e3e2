//! Line tables, with the least of DWARF that debuggers need in order to find them: one compilation unit.

use super::Image;
use super::dwarf::Relocating;
use crate::EmitError;
use gimli::write::{
    AttributeValue, DwarfUnit, LineProgram, LineString, Range, RangeList, Sections,
};

/// DWARF has no place for a name that is empty or has a zero in it.
fn text(name: &str, otherwise: &str) -> Vec<u8> {
    if name.is_empty() || name.contains('\0') { otherwise } else { name }.into()
}

impl Image<'_> {
    pub(super) fn add_line_tables(&mut self) -> Result<(), EmitError> {
        let Some(mut dwarf) = self.compilation_unit()? else { return Ok(()) };
        let mut written = Sections::new(Relocating::new());
        dwarf.write(&mut written)?;
        let mut sections = Vec::new();
        written.for_each(|id, it| {
            sections.extend((!it.is_empty()).then(|| (id, self.sections.for_debugger(id.name()))));
            Ok::<_, EmitError>(())
        })?;
        let filled = sections.iter().filter_map(|&(id, section)| Some((section, written.get(id)?)));
        filled.into_iter().try_for_each(|(section, it)| self.add_dwarf(section, 0, it, &sections))
    }

    fn compilation_unit(&self) -> Result<Option<DwarfUnit>, EmitError> {
        let described =
            || self.functions().filter(|(code, _)| !code.lines.is_empty() && !code.text.is_empty());
        let Some(main) = self.unit.files.first().filter(|_| described().next().is_some()) else {
            return Ok(None);
        };
        let encoding = gimli::Encoding {
            address_size: self.machine.word() as u8,
            format: gimli::Format::Dwarf32,
            version: 4,
        };
        let (directory, name) = (text(&main.directory, "."), text(&main.name, "?"));
        let [working, primary] = [&directory, &name].map(|it| LineString::String(it.clone()));
        let mut program =
            LineProgram::new(encoding, Default::default(), working, None, primary, None);
        let files = self.unit.files.iter().map(|file| {
            let directory = program.add_directory(LineString::String(text(&file.directory, ".")));
            program.add_file(LineString::String(text(&file.name, "?")), directory, None)
        });
        let files: Vec<_> = files.collect();
        for (code, place) in described() {
            program.begin_sequence(Some(place.into()));
            for &(offset, location) in &code.lines {
                let unknown = || {
                    EmitError::symbol(&code.name, "comes from a file that the unit does not list")
                };
                let row = program.row();
                row.file = *files.get(location.file.index()).ok_or_else(unknown)?;
                (row.address_offset, row.line, row.column) =
                    (offset.into(), location.line.into(), location.column.into());
                program.generate_row();
            }
            program.end_sequence(code.text.len() as u64);
        }

        let mut dwarf = DwarfUnit::new(encoding);
        dwarf.unit.line_program = program;
        let ranges = described().map(|(code, place)| Range::StartLength {
            begin: place.into(),
            length: code.text.len() as u64,
        });
        let (ranges, root) =
            (dwarf.unit.ranges.add(RangeList(ranges.collect())), dwarf.unit.root());
        let root = dwarf.unit.get_mut(root);
        root.set(gimli::DW_AT_producer, AttributeValue::String("gisel".into()));
        root.set(gimli::DW_AT_name, AttributeValue::String(name));
        root.set(gimli::DW_AT_comp_dir, AttributeValue::String(directory));
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(gimli::write::Address::Constant(0)));
        root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        Ok(Some(dwarf))
    }
}
