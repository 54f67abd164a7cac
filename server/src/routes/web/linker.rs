//! Joins the service worker's ES modules into one classic script. Chromium fetches a worker that is
//! a module without cookies, so behind a proxy that signs in by cookie it could never be installed.
//!
//! Each module becomes a function that runs once, after those that it imports. Only the forms of
//! `import` and `export` that the app uses are known, at the start of a line, where its formatter
//! puts them. Any other is an error, and a test links the app.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};

const DECLARATIONS: [&str; 4] = ["const ", "class ", "function ", "async function "];

/// `read` gives the source at a path, such as `device/store.js`.
pub(super) fn link<'a>(entry: &str, read: impl Fn(&str) -> Option<&'a str>) -> Result<String> {
    let mut linker = Linker { read, begun: Vec::new(), done: Vec::new(), script: String::new() };
    linker.add(entry)?;
    Ok(format!("\"use strict\";\nconst linkedModules = {{}};\n{}", linker.script))
}

struct Linker<R> {
    read: R,
    begun: Vec<String>,
    done: Vec<String>,
    script: String,
}

impl<'a, R: Fn(&str) -> Option<&'a str>> Linker<R> {
    fn add(&mut self, path: &str) -> Result<()> {
        if self.done.iter().any(|done| done == path) {
            return Ok(());
        }
        ensure!(self.begun.iter().all(|begun| begun != path), "{path} is imported in a circle");
        self.begun.push(path.into());
        let source = (self.read)(path).with_context(|| format!("there is no {path}"))?;
        let body = self.function_body(path, source).with_context(|| format!("in {path}"))?;
        let body = body.replace("import.meta.url", &format!("new URL({path:?}, location).href"));
        writeln!(self.script, "\nlinkedModules[{path:?}] = (() => {{\n{body}}})();")?;
        self.done.push(path.into());
        Ok(())
    }

    fn function_body(&mut self, path: &str, source: &str) -> Result<String> {
        let (mut body, mut exports, mut lines) = (String::new(), Vec::new(), source.lines());
        while let Some(line) = lines.next() {
            if let Some(start) = line.strip_prefix("import ") {
                let mut import = start.to_owned();
                while !import.ends_with(';') {
                    import.push_str(lines.next().context("an import has no end")?);
                }
                let (binding, relative) = parse_import(&import)?;
                let imported = resolve(path, relative);
                self.add(&imported)?;
                writeln!(body, "const {binding} = linkedModules[{imported:?}];")?;
            } else if let Some(declaration) = line.strip_prefix("export ") {
                exports.push(declared_name(declaration)?);
                writeln!(body, "{declaration}")?;
            } else {
                writeln!(body, "{line}")?;
            }
        }
        writeln!(body, "return {{ {} }};", exports.join(", "))?;
        Ok(body)
    }
}

/// What to bind the imported module to, and its path.
fn parse_import(import: &str) -> Result<(String, &str)> {
    let parts = import.strip_suffix("\";").and_then(|import| import.split_once(" from \""));
    match parts {
        Some((names, path)) if names.starts_with('{') => Ok((names.replace(" as ", ": "), path)),
        Some((all, path)) if all.starts_with("* as ") => Ok((all.replace("* as ", ""), path)),
        _ => bail!("can't link `import {import}`"),
    }
}

fn declared_name(declaration: &str) -> Result<&str> {
    let rest = DECLARATIONS.iter().find_map(|keyword| declaration.strip_prefix(keyword));
    let name = rest.and_then(|rest| rest.split([' ', '(']).next());
    let name = name.filter(|name| name.starts_with(char::is_alphabetic));
    name.with_context(|| format!("can't link `export {declaration}`"))
}

fn resolve(importer: &str, relative: &str) -> String {
    let mut path: Vec<_> = importer.split('/').collect();
    path.pop();
    for step in relative.split('/') {
        match step {
            "." => {}
            ".." => drop(path.pop()),
            name => path.push(name),
        }
    }
    path.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn linked(files: &[(&str, &'static str)]) -> Result<String> {
        link("sw.js", |path| files.iter().find(|file| file.0 == path).map(|file| file.1))
    }

    #[test]
    fn each_module_runs_once_and_after_those_that_it_imports() {
        let script = linked(&[
            ("sw.js", "import * as a from \"./x/a.js\";\nimport { B } from \"./b.js\";"),
            ("x/a.js", "import {\n B as C,\n} from \"../b.js\";\nexport async function a() {}"),
            ("b.js", "export const B = import.meta.url;"),
        ]);
        let expected = r#""use strict";
const linkedModules = {};

linkedModules["b.js"] = (() => {
const B = new URL("b.js", location).href;
return { B };
})();

linkedModules["x/a.js"] = (() => {
const { B: C,} = linkedModules["b.js"];
async function a() {}
return { a };
})();

linkedModules["sw.js"] = (() => {
const a = linkedModules["x/a.js"];
const { B } = linkedModules["b.js"];
return {  };
})();
"#;
        assert_eq!(script.unwrap(), expected);
    }

    #[test]
    fn what_would_not_work_the_same_is_refused() {
        for (source, cause) in [
            ("import { a } from \"./sw.js\";", "in a circle"),
            ("import { a } from \"./a.js\";", "there is no a.js"),
            ("import a from \"./a.js\";", "can't link"),
            ("export let a = 1;", "can't link"),
            ("export const { a } = b;", "can't link"),
            ("export { a } from \"./a.js\";", "can't link"),
        ] {
            let error = linked(&[("sw.js", source)]).unwrap_err();
            assert!(format!("{error:#}").contains(cause), "{error:#}");
        }
    }
}
