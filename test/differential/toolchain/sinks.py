"""Ways in which a condition decides whether an access is in range."""

from .case import Buffer, Case


def fault_if(case: Case, condition: str) -> None:
    """Writes an access that faults if the condition, which all threads share, holds."""
    n = case.threads
    case.write(f"const bool bad = {condition};")
    data = case.parameter(Buffer("float", n))
    match case.random.randrange(9):
        case 0:
            case.write(f"{data}[t + bad] = 1;")
        case 1:
            case.write(f"sum += {data}[t - bad];")
        case 2:
            case.write(f"if (bad) {data}[t + {case.pick(1, 7, n)}] = 1;")
        case 3:
            case.write(f"for (int i = t; i < {n} + bad; i += {n}) {data}[i] = i;")
        case 4:
            case.write(f"atomicAdd(&{data}[t * (bad ? 2 : 1)], 1.0f);")
        case 5:
            short = case.parameter(Buffer("float", n - 1))
            case.write(f"(bad ? {short} : {data})[t] = 1;")
        case 6:
            pair = f"*(float2 *)({data} + 2 * t + bad)"
            case.write(f"if (t < {n // 4}) asm volatile(")
            case.write(f'    "st.v2.f32 [%0], {{%1, %1}};" ::"l"(&{pair}), "f"(sum) : "memory");')
        case 7:
            case.write(f"__shared__ int slots[{n}];", "slots[t] = t + bad;", "__syncthreads();")
            case.write(f"{data}[slots[{n - 1} - t]] = 1;")
        case 8:
            store = case.function("void", "float *p, int i, bool next", "p[next ? i + 1 : i] = 1;")
            case.write(f"{store}({data}, t, bad);")
