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

  add(row: number, column: number, amount: number): void {
    this.#cells[row * this.size + column] = this.at(row, column) + amount;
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
        for (let column = 0; column < size; column++) this.add(row, column, -factor * this.at(pivot, column));
      }
    }
    return this;
  }
}
