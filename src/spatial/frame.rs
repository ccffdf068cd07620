//! How a box is cut into cells, and the box round some points.
//!
//! Cells are thin along x, so a search takes a tight range from each of a few rows. A point outside the box goes
//! to the nearest cell. A cell's number never falls as a coordinate grows, and every search leans on that alone,
//! so rounding can't hide a point. Only exact operations choose the cells, so they are the same on every CPU.

#![forbid(unsafe_code)]

use harrow_kernels::__private::flow::{Scalar, plain};
use harrow_kernels::__private::whole_up_to;
use harrow_kernels::{F32, Simd, U32};

/// The lengths of a cell, in proportion.
const SHAPE: [f64; 3] = [1.0, 6.0, 6.0];
/// Along one axis. A float counts this far exactly.
const MOST_CELLS: f64 = (1 << 22) as f64;
/// More than the share by which rounding moves the edge of a cell.
const SLACK: f64 = 1e-6;

/// `dx * dx + dy * dy + dz * dz`, as every search rounds it.
#[inline(always)]
pub(super) fn square([x, y, z]: [f32; 3]) -> f32 {
    x * x + y * y + z * z
}

/// The least box round some finite points.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) low: [f32; 3],
    pub(super) high: [f32; 3],
}

impl Bounds {
    pub(super) const EMPTY: Bounds =
        Bounds { low: [f32::INFINITY; 3], high: [f32::NEG_INFINITY; 3] };

    #[inline]
    pub(super) fn with(self, point: [f32; 3]) -> Bounds {
        self.and(Bounds { low: point, high: point })
    }

    #[inline]
    pub(super) fn and(mut self, Bounds { low, high }: Bounds) -> Bounds {
        for axis in 0..3 {
            self.low[axis] = lesser(low[axis], self.low[axis]);
            self.high[axis] = greater(high[axis], self.high[axis]);
        }
        self
    }

    /// No point of it has a lower [`square`] from `centre`.
    #[inline]
    pub(super) fn least_square(&self, centre: [f32; 3]) -> f32 {
        let gap = |axis: usize| {
            greater(greater(self.low[axis] - centre[axis], centre[axis] - self.high[axis]), 0.0)
        };
        square([gap(0), gap(1), gap(2)])
    }

    /// No point of it has a higher one.
    #[inline]
    pub(super) fn most_square(&self, centre: [f32; 3]) -> f32 {
        let gap =
            |axis: usize| greater(centre[axis] - self.low[axis], self.high[axis] - centre[axis]);
        square([gap(0), gap(1), gap(2)])
    }

    #[inline]
    pub(super) fn span(&self, axis: usize) -> [f64; 2] {
        [self.low[axis].into(), self.high[axis].into()]
    }
}

/// As `min`, in one instruction. If either is NaN, it is the second.
#[inline(always)]
pub(super) fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

/// The same for `max`.
#[inline(always)]
pub(super) fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    origin: [f32; 3],
    /// Cells for each unit of length, and the length of a cell.
    scale: [f32; 3],
    size: [f64; 3],
    /// Each is at least 1.
    pub(super) cells: [u32; 3],
    last: [f32; 3],
    /// A radius that holds a few points, unless they are all in one place.
    pub(super) stride: Option<f32>,
}

impl Frame {
    pub(super) const ONE_CELL: Frame = Frame {
        origin: [0.0; 3],
        scale: [1.0; 3],
        size: [1.0; 3],
        cells: [1; 3],
        last: [0.0; 3],
        stride: None,
    };

    /// About `wanted` cells over a box.
    pub(super) fn over(bounds: Bounds, wanted: f64) -> Frame {
        let extent = [0, 1, 2].map(|axis| bounds.span(axis)).map(|[low, high]| high - low);
        // Past this, a point's distance from the origin could overflow while its cell is not the last.
        let extent = extent.map(|length| length.clamp(0.0, 1e38));
        let mut width = extent[0].max(extent[1]).max(extent[2]);
        if width == 0.0 {
            return Frame::ONE_CELL;
        }
        let cut =
            |width: f64| [0, 1, 2].map(|axis| (extent[axis] / (width * SHAPE[axis])).max(1.0));
        for factor in [0.125, 0.5, 0.875] {
            while cut(width * factor).iter().product::<f64>() <= wanted {
                width *= factor;
            }
        }
        let cells = cut(width).map(|count| (count + 0.5).min(MOST_CELLS) as u32);
        let scale =
            [0, 1, 2].map(|axis| (f64::from(cells[axis]) / extent[axis]).clamp(1e-37, 1e37) as f32);
        Frame {
            origin: bounds.low,
            scale,
            size: scale.map(|scale| 1.0 / f64::from(scale)),
            cells,
            last: cells.map(|count| (count - 1) as f32),
            stride: Some((3.0 * width).max(1e-30) as f32),
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.cells[0] as usize * self.cells[1] as usize * self.cells[2] as usize
    }

    /// The number of the first cell of a row.
    #[inline(always)]
    pub(super) fn row(&self, y: u32, z: u32) -> usize {
        (z as usize * self.cells[1] as usize + y as usize) * self.cells[0] as usize
    }

    /// The place of a coordinate's cell along an axis. That of NaN is 0.
    #[inline(always)]
    pub(super) fn cell(&self, axis: usize, coordinate: f32) -> u32 {
        let coordinate = F32::<Scalar>::splat(coordinate);
        plain::<Scalar, _>(&self.cell_lanes(axis, coordinate), 0)
    }

    #[inline(always)]
    pub(super) fn cell_lanes<S: Simd>(&self, axis: usize, coordinate: F32<S>) -> U32<S> {
        whole_up_to((coordinate - self.origin[axis]) * self.scale[axis], self.last[axis])
    }

    /// Whether two points are at most a row or so apart.
    #[inline(always)]
    pub(super) fn are_abreast(&self, a: [f32; 3], b: [f32; 3]) -> bool {
        (a[1] - b[1]).abs() * self.scale[1] < 1.5 && (a[2] - b[2]).abs() * self.scale[2] < 1.5
    }

    /// The number of a point's cell.
    #[inline(always)]
    pub(super) fn number(&self, [x, y, z]: [f32; 3]) -> usize {
        self.row(self.cell(1, y), self.cell(2, z)) + self.cell(0, x) as usize
    }

    /// The coordinates along an axis between which the points of a cell lie, within their bounds.
    #[inline(always)]
    pub(super) fn slab(&self, axis: usize, cell: u32, bounds: &Bounds) -> [f64; 2] {
        let ([low, high], origin) = (bounds.span(axis), f64::from(self.origin[axis]));
        let start = origin + f64::from(cell) * self.size[axis] * (1.0 - SLACK);
        let end = origin + f64::from(cell + 1) * self.size[axis] * (1.0 + SLACK);
        [
            if cell == 0 { low } else { greater(start, low) },
            if cell + 1 == self.cells[axis] { high } else { lesser(end, high) },
        ]
    }
}
