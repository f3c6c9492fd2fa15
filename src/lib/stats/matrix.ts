/** A square matrix. Reading it outside its bounds is a fault of the caller. */
export class Matrix {
  readonly size: number;
  readonly #cells: Float64Array;

  constructor(size: number) {
    this.size = size;
    this.#cells = new Float64Array(size * size);
  }

  at(row: number, column: number): number {
    return this.#cells[row * this.size + column] as number;
  }

  /** Adds `scale` times the outer product of a sparse vector with itself. Without `values` its entries are ones. */
  addOuter(indices: number[], scale: number, values?: number[]): void {
    const cells = this.#cells;
    for (let first = 0; first < indices.length; first++) {
      const start = (indices[first] as number) * this.size;
      const factor = scale * (values?.[first] ?? 1);
      for (let second = 0; second < indices.length; second++) {
        (cells[start + (indices[second] as number)] as number) += values ? factor * (values[second] as number) : factor;
      }
    }
  }

  /** Inverts in place by Gauss-Jordan elimination. It must be positive definite, and so needs no pivoting. */
  invert(): this {
    const { size } = this;
    const cells = this.#cells;
    for (let pivot = 0; pivot < size; pivot++) {
      const scale = 1 / this.at(pivot, pivot);
      cells[pivot * size + pivot] = 1;
      for (let column = 0; column < size; column++) cells[pivot * size + column] = this.at(pivot, column) * scale;
      for (let row = 0; row < size; row++) {
        if (row === pivot) continue;
        const factor = this.at(row, pivot);
        cells[row * size + pivot] = 0;
        for (let column = 0; column < size; column++) {
          (cells[row * size + column] as number) -= factor * (cells[pivot * size + column] as number);
        }
      }
    }
    return this;
  }
}
