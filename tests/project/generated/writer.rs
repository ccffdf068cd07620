//! Writes random bodies that are both a kernel and plain Rust. Each is well typed, ends, and never panics.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Float,
    Word,
    Byte,
    Signed,
    Flag,
    Mood,
}

use Type::*;

const TYPES: [Type; 8] = [Float, Float, Word, Word, Byte, Signed, Flag, Mood];

impl Type {
    fn name(self) -> &'static str {
        ["f32", "u32", "u8", "i32", "bool", "Mood"][self as usize]
    }

    fn field(self) -> &'static str {
        ["unit.x", "unit.n", "unit.small", "unit.k", "unit.flag", "unit.mood"][self as usize]
    }
}

pub struct Writer {
    rng: Rng,
    /// The name of each, and whether it can be assigned.
    variables: Vec<(String, Type, bool)>,
    /// The labels of the open loops, with the type that a `break` gives.
    loops: Vec<(String, Option<Type>)>,
    names: usize,
    /// What a helper returns. A kernel has effects instead.
    result: Option<Type>,
}

impl Writer {
    pub fn new(seed: u64) -> Writer {
        Writer {
            rng: Rng::with_seed(seed),
            variables: Vec::new(),
            loops: Vec::new(),
            names: 0,
            result: None,
        }
    }

    pub fn kernel(&mut self) -> String {
        self.result = None;
        self.block(3, 5)
    }

    /// The body of `fn helper(unit: &mut Unit, table: &[u32], limit: u32) -> u32`.
    pub fn helper(&mut self) -> String {
        self.result = Some(Word);
        self.valued_block(Word, 2)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn constant(&mut self, ty: Type) -> String {
        match ty {
            Float => format!("{:?}_f32", self.rng.u8(..40) as f32 / 4.0),
            Flag => self.pick(&["true", "false", "(limit > 2)"]).into(),
            Mood => self.pick(&["Mood::Idle", "Mood::Chase", "Mood::Flee"]).into(),
            Word if self.rng.bool() => "limit".into(),
            _ => format!("{}_{}", self.rng.u8(..12), ty.name()),
        }
    }

    fn place(&mut self, ty: Type, is_written: bool) -> String {
        let fits = self.variables.iter().filter(|it| it.1 == ty && (it.2 || !is_written));
        let mut places = Vec::from_iter(fits.map(|it| it.0.clone()));
        places.push(ty.field().into());
        match ty {
            Word if self.rng.u8(..6) == 0 => {
                format!("unit.slots[({} % 3) as usize]", self.leaf(Byte))
            }
            _ => self.pick(&places),
        }
    }

    fn leaf(&mut self, ty: Type) -> String {
        if self.rng.u8(..4) == 0 { self.constant(ty) } else { self.place(ty, false) }
    }

    fn expr(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let number = self.pick(&[Float, Word, Byte, Signed]);
        match (self.rng.u8(..12), ty) {
            (0, _) => format!(
                "(if {} {} else {})",
                self.expr(Flag, depth),
                self.valued_block(ty, depth),
                self.valued_block(ty, depth)
            ),
            (1, _) => format!("({})", self.match_on(depth, |this| this.expr(ty, depth))),
            (2, _) | (_, Mood) => self.leaf(ty),
            (3..6, Flag) => format!(
                "({} {} {})",
                self.expr(Flag, depth),
                self.pick(&["&&", "||", "^"]),
                self.expr(Flag, depth)
            ),
            (6, Flag) => format!("({} != {})", self.leaf(Mood), self.leaf(Mood)),
            (7, Flag) => {
                let index = self.place(Word, false);
                format!("({index} % 16 < 7 && table[({index} % 16) as usize] > 2)")
            }
            (_, Flag) => format!(
                "({} {} {})",
                self.expr(number, depth),
                self.pick(&["<", "<=", ">", ">=", "==", "!="]),
                self.leaf(number)
            ),
            (3, Float) | (3 | 4, Word | Byte | Signed) => {
                format!("({} as {})", self.expr(number, depth), ty.name())
            }
            (4, Float) => {
                format!("{}.{}()", self.expr(ty, depth), self.pick(&["abs", "sqrt", "floor"]))
            }
            // Plain Rust leaves open which of two zeros is the lesser.
            (5, Float) => format!(
                "({}.{}({}) + 0.0)",
                self.expr(ty, depth),
                self.pick(&["min", "max"]),
                self.leaf(ty)
            ),
            (_, Float) => format!(
                "({} {} {})",
                self.expr(ty, depth),
                self.pick(&["+", "-", "*", "/"]),
                self.leaf(ty)
            ),
            (5, Word) => format!("table[{} as usize % table.len()]", self.leaf(Word)),
            (6, Word | Byte) => format!("({} % ({} | 1))", self.expr(ty, depth), self.leaf(ty)),
            (7, _) => format!(
                "({} as {})",
                {
                    let from = self.pick(&[Flag, Mood]);
                    self.leaf(from)
                },
                ty.name()
            ),
            _ => format!(
                "({} {} {})",
                self.expr(ty, depth),
                self.pick(&["+", "-", "*", "^", "&"]),
                self.leaf(ty)
            ),
        }
    }

    fn match_on(&mut self, depth: u32, mut arm: impl FnMut(&mut Self) -> String) -> String {
        let (value, patterns): (_, &[&str]) = match self.rng.u8(..3) {
            0 => (
                self.leaf(Mood),
                &["Mood::Idle | Mood::Flee", "Mood::Chase", "Mood::Idle", "Mood::Flee"],
            ),
            1 => (format!("{} % 16", self.expr(Byte, depth)), &["0 | 5", "2..=9", "_"]),
            _ => (
                format!("({}, {})", self.leaf(Flag), self.leaf(Signed)),
                &["(true, ..0)", "(false, _)", "_"],
            ),
        };
        let guard = self.expr(Flag, depth);
        let arms = patterns.iter().enumerate().map(|(index, pattern)| match index {
            0 => format!("{pattern} if {guard} => {},\n", arm(self)),
            _ => format!("{pattern} => {},\n", arm(self)),
        });
        format!("match {value} {{\n{}}}", arms.collect::<String>())
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (variables, loops) = (self.variables.len(), self.loops.len());
        let text = write(self);
        self.variables.truncate(variables);
        self.loops.truncate(loops);
        text
    }

    fn statements(&mut self, depth: u32, most: usize) -> String {
        (0..self.rng.usize(most.div_ceil(2)..=most)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn block(&mut self, depth: u32, most: usize) -> String {
        self.scoped(|this| format!("{{\n{}}}", this.statements(depth, most)))
    }

    fn valued_block(&mut self, ty: Type, depth: u32) -> String {
        self.scoped(|this| {
            format!("{{\n{}{}\n}}", this.statements(depth, depth as usize), this.expr(ty, depth))
        })
    }

    fn exit(&mut self) -> String {
        let (label, ty) = match self.rng.usize(..=self.loops.len() * 3) {
            0 => {
                return format!(
                    "return {};",
                    self.result.map_or(String::new(), |ty| self.leaf(ty))
                );
            }
            index => self.loops[index % self.loops.len()].clone(),
        };
        match self.rng.bool() {
            true => format!("continue {label};"),
            false => format!("break {label} {};", ty.map_or(String::new(), |ty| self.leaf(ty))),
        }
    }

    fn repeated(&mut self, depth: u32) -> String {
        let (name, ty, result) = (self.name(), self.pick(&TYPES), self.name());
        let (label, way) = (format!("'{name}"), self.rng.u8(..6));
        let (bound, test, last) = (self.expr(Word, 1), self.expr(Flag, 0), self.leaf(ty));
        let body = self.scoped(|this| {
            this.loops.push((label.clone(), (way == 5).then_some(ty)));
            this.variables.push((name.clone(), Word, false));
            this.statements(depth, 3)
        });
        match way {
            0 => format!("{label}: for {name} in 0..limit {{\n{body}}}"),
            1 => format!("{label}: for {name} in 0..{bound} % 5 {{\n{body}}}"),
            2 => format!("{label}: for {name} in unit.n % 3..={bound} % 4 {{\n{body}}}"),
            3 => format!("{label}: for &{name} in table {{\n{body}}}"),
            4 => format!(
                "let mut {name} = 0_u32;\n{label}: while {name} < 4 && {test} {{\n{name} += 1;\n{body}}}"
            ),
            _ => {
                self.variables.push((result.clone(), ty, false));
                format!(
                    "let mut {name} = 0_u32;\nlet {result} = {label}: loop {{\n{name} += 1;\nif {name} > 3 {{ break {last}; }}\n{body}}};"
                )
            }
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (ty, inner) = (self.pick(&TYPES), depth.saturating_sub(1));
        match self.rng.u8(..if depth == 0 { 8 } else { 16 }) {
            0 | 1 => {
                let (name, value) = (
                    self.name(),
                    if self.rng.bool() { self.constant(ty) } else { self.expr(ty, depth.min(2)) },
                );
                self.variables.push((name.clone(), ty, true));
                format!("let mut {name} = {value};")
            }
            2 if self.result.is_none() => format!("log.push({});", self.leaf(Word)),
            3 if self.result.is_none() => format!("total.add({});", self.expr(Word, 1)),
            4 => format!("if {} {{ {} }}", self.expr(Flag, 1), self.exit()),
            5 if !matches!(ty, Flag | Mood) => format!(
                "{} {}= {};",
                self.place(ty, true),
                self.pick(&["+", "-", "*"]),
                self.expr(ty, 1)
            ),
            8 if self.result.is_none() => {
                format!("{} = helper(unit, table, limit);", self.pick(&["unit.n", "unit.slots[1]"]))
            }
            9 | 10 => format!("if {} {}", self.expr(Flag, 1), self.block(inner, 3)),
            11 => format!(
                "if {} {} else {}",
                self.expr(Flag, 1),
                self.block(inner, 2),
                self.block(inner, 2)
            ),
            12 => self.match_on(0, |this| this.block(inner, 1)),
            13.. => self.repeated(inner),
            _ => format!("{} = {};", self.place(ty, true), self.expr(ty, depth.clamp(1, 2))),
        }
    }
}
