// Texts that make for long work. The benchmarks use them too.

const kernel = (body: string): string =>
  `.version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 out)\n{\n${body}\n}\n`;

const repeated = (count: number, line: (index: number) => string): string => Array.from({ length: count }, (_, index) => line(index)).join("\n");

const LIVE = 200;

/** A loop of so many additions in blocks of eight, with 200 registers live throughout. The store depends on all. */
export function chain(count: number): string {
  const add = (index: number): string => `add.s32 %r${(index + 1) % LIVE}, %r${(index + 1) % LIVE}, %r${index % LIVE};`;
  return kernel(`.reg .b32 %r<${LIVE}>; .reg .b64 %rd1; .reg .pred %p;
mov.u32 %r0, %tid.x;
ld.param.u64 %rd1, [out];
setp.eq.u32 %p, %r0, 0;
AGAIN:
${repeated(count, (index) => (index % 8 ? add(index) : `@%p bra L${index};\n${add(index)}\nL${index}:`))}
@%p bra AGAIN;
st.global.u32 [%rd1], %r${count % LIVE};
ret;`);
}

export function labels(count: number, last: string): string {
  return kernel(`${repeated(count, (index) => `L${index}: bra L${index + 1};`)}\nL${count}: ${last}`);
}

export function productLoop(): string {
  return kernel(`.reg .b32 %r<3>; .reg .f32 %f<4>; .reg .pred %p;
mov.b32 %r0, 0; mov.b32 %r1, 0x3c003c00;
${repeated(4, (index) => `mov.f32 %f${index}, 0.0;`)}
AGAIN:
${repeated(16, () => "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f0, %f1, %f2, %f3}, {%r1, %r1, %r1, %r1}, {%r1, %r1}, {%f0, %f1, %f2, %f3};")}
add.u32 %r0, %r0, 1;
setp.lt.u32 %p, %r0, 1000000;
@%p bra AGAIN;
ret;`);
}
