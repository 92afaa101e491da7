//! The small programs that scripts build files with. Each is followed only in its plain forms.

use super::options::ParsedOptions;
use super::parse::name_length;
use super::printing::{echo, printf};
use super::variables::USER_ID;
use super::{ExitStatus, MAX_ROUNDS, Shell};
use crate::userdata::{Gap, Text, decode};

impl Shell<'_> {
    /// Follows `program`, if it is one of these and what it does is plain.
    pub(super) fn filter(&mut self, program: &str, arguments: &[Text]) -> Option<ExitStatus> {
        let plain = |allowed| ParsedOptions::new(arguments, "").only(allowed);
        let line = |text: Text| Text::join([&text, &"\n".into()], "");
        let is_root = self.variables.get(USER_ID).is_some_and(|id| id.as_str() == "0");
        let output = match (program, arguments) {
            ("echo", _) => echo(arguments)?,
            ("printf", [option, name, rest @ ..]) if option.as_str() == "-v" => {
                match printf(rest) {
                    Some(text) => self.assign(name, Some(text)),
                    None => self.assign_unknown(name),
                }
                Text::default()
            }
            ("printf", _) => printf(&arguments[usize::from(arguments.first()?.as_str() == "--")..])?,
            ("cat", []) => self.streams.input.take().unwrap_or_default(),
            ("cat", _) => return Some(self.print_files(&plain("")?.operands)),
            ("tee", _) => {
                let (options, input) =
                    (ParsedOptions::new(arguments, ""), self.streams.input.take().unwrap_or_default());
                for path in &options.operands {
                    self.redirect_to(path, input.clone(), options.has("a append"));
                }
                input
            }
            ("base64", _) => {
                let options = plain("d decode i").filter(|options| options.has("d decode"))?;
                let blob = self.read_file(options.operands.first().copied().unwrap_or(&"-".into()));
                self.decode(blob)
            }
            // Decoding base64 has already inflated what was gzip.
            ("gzip" | "gunzip" | "zcat", _) => {
                plain("d decompress c f")
                    .filter(|it| it.operands.is_empty() && (program != "gzip" || it.has("d decompress")))?;
                self.streams.input.take()?
            }
            ("envsubst", [] | [_]) => {
                let template = self.streams.input.take()?;
                self.fill_in(&template, arguments.first())
            }
            ("id", [option]) if is_root && option.as_str() == "-u" => "0\n".into(),
            ("whoami", []) if is_root => "root\n".into(),
            ("dos2unix", [_, ..]) => {
                for path in plain("q")?.operands {
                    let text = self.known_file(path)?.replacing("\r\n", &"\n".into());
                    self.replace_text(path, text);
                }
                Text::default()
            }
            ("basename", [path]) => {
                let name = path.trim_end_matches('/').rsplit('/').next().filter(|name| !self.is_open(name))?;
                line(path.part(name))
            }
            ("dirname", [path]) => {
                let (folder, name) = path.trim_end_matches('/').rsplit_once('/').filter(|(it, _)| !it.is_empty())?;
                if self.is_open(name) {
                    return None;
                }
                line(path.part(folder))
            }
            ("seq", [.., last]) if arguments.len() <= 2 => {
                let first = if let [first, _] = arguments { first.parse().ok()? } else { 1_i64 };
                let numbers = Some(first..=last.parse().ok()?).filter(|all| all.clone().nth(MAX_ROUNDS).is_none())?;
                numbers.map(|number| format!("{number}\n")).collect::<String>().as_str().into()
            }
            ("sed", _) => self.sed(arguments)?,
            _ => return self.change_files(program, arguments).or_else(|| self.select(program, arguments)),
        };
        self.print(&output);
        Some(ExitStatus::OK)
    }

    fn change_files(&mut self, program: &str, arguments: &[Text]) -> Option<ExitStatus> {
        let options = match program {
            "touch" | "mkdir" | "rm" | "unlink" | "chmod" | "cp" | "mv" | "install" | "ln" => {
                ParsedOptions::new(arguments, "m o g t")
            }
            _ => return None,
        };
        let mut paths = options.operands.iter();
        match program {
            "touch" => {
                for path in paths {
                    self.write_file(path, Text::default(), true);
                }
            }
            "mkdir" => {
                for path in paths {
                    self.make_folder(path);
                }
            }
            "install" if options.has("d") => {
                for path in paths {
                    self.make_folder(path);
                }
            }
            "rm" | "unlink" => {
                // Taking away a part of the image's configuration is a step, as it changes what later ones do.
                let is_step = paths.clone().any(|path| path.starts_with("/etc/") && self.files.get(path).is_none());
                for path in paths {
                    self.remove(path);
                }
                if is_step {
                    return None;
                }
            }
            "chmod" => {
                let mode = paths.next()?;
                if !mode.bytes().all(|digit| b"0246".contains(&digit)) {
                    for path in paths {
                        self.allow_execute(path);
                    }
                }
            }
            _ => {
                let target = match options.value("t") {
                    Some(folder) => format!("{}/", folder.as_str()),
                    None => paths.next_back()?.as_str().to_owned(),
                };
                let mut is_known = false;
                for source in paths {
                    let copy = self.destination(source, &target);
                    if options.has("n no-clobber") && program != "ln" && self.file_exists(&copy) == Some(true) {
                        continue;
                    }
                    is_known |= self.copy(source, &target);
                    match program {
                        "mv" => self.remove(source),
                        "install" => self.allow_execute(&copy),
                        "ln" => {
                            self.allow_execute(&copy);
                            self.link(source, &copy);
                        }
                        _ => {}
                    }
                }
                if !is_known {
                    return None;
                }
            }
        }
        let may_fail = matches!(program, "mkdir" | "rm") && !options.has("p f parents force");
        Some(if may_fail { ExitStatus::Likely(true) } else { ExitStatus::OK })
    }

    /// What is not known yet passes through, and so keeps its origin.
    pub fn decode(&mut self, blob: Text) -> Text {
        if self.is_open(&blob) {
            return blob;
        }
        decode::unpack(&blob).unwrap_or_else(|why| {
            self.add_gap(Gap { reason: format!("an encoded file cannot be read: {why}"), place: blob.place() });
            Text::default()
        })
    }

    /// Fills in `$NAME` and `${NAME}` from the exported variables: all, or `only` those that it names.
    fn fill_in(&mut self, template: &Text, only: Option<&Text>) -> Text {
        let environment = self.environment();
        let is_wanted =
            |name: &str| only.is_none_or(|list| list.split(['$', '{', '}', ' ', ',', ':']).any(|it| it == name));
        let mut pieces = template.split('$');
        let mut text = template.part(pieces.next().unwrap_or_default());
        for piece in pieces {
            let braced = piece.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let (name, rest) = braced.unwrap_or_else(|| piece.split_at(name_length(piece)));
            if !super::variables::is_name(name) || !is_wanted(name) {
                text.push(&Text::join([&"$".into(), &template.part(piece)], ""));
                continue;
            }
            let written = Text::join([&"$".into(), &template.part(name)], "");
            let value = environment.get(name).cloned().unwrap_or_else(|| self.unknown(&written));
            if self.spend(value.footprint()) {
                text.push(&Text::join([&value, &template.part(rest)], ""));
            }
        }
        text
    }
}
