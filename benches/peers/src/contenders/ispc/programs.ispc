// The four programs that Harrow races, with the same operations in the same order. `build.rs` compiles this
// once for each target, and NAMED gives each copy its own names.

#define JOIN(name, target) name##_##target
#define WITH(name, target) JOIN(name, target)
#define NAMED(name) WITH(name, SUFFIX)

static const uniform float DT = 1.0f / 60.0f;

export void NAMED(mandelbrot)(uniform int count, uniform float *uniform columns[]) {
    uniform float *uniform xs = columns[0], *uniform ys = columns[1];
    uniform int *uniform turns = (uniform int *uniform)columns[2];
    foreach (i = 0 ... count) {
        float cx = xs[i];
        float cy = ys[i];
        float x = cx;
        float y = cy;
        int turn = 0;
        while (turn < 256 && x * x + y * y <= 4.0f) {
            float next_x = x * x - y * y + cx, next_y = 2.0f * x * y + cy;
            // A lane that has left the loop never reads these again.
            unmasked {
                x = next_x;
                y = next_y;
            }
            turn++;
        }
        turns[i] = turn;
    }
}

static inline float below(float x) {
    float step = 1.0f / (1.0f + 0.2316419f * abs(x));
    float sum = ((((1.3302745f * step - 1.821256f) * step + 1.7814779f) * step - 0.35656378f) * step + 0.31938153f) * step;
    float tail = sum * 0.3989423f * exp(-0.5f * x * x);
    return x > 0.0f ? 1.0f - tail : tail;
}

export void NAMED(black_scholes)(uniform int count, uniform float *uniform columns[]) {
    uniform float *uniform spots = columns[0], *uniform strikes = columns[1], *uniform terms = columns[2];
    uniform float *uniform rates = columns[3], *uniform volatilities = columns[4], *uniform prices = columns[5];
    foreach (i = 0 ... count) {
        float spot = spots[i], strike = strikes[i], years = terms[i], rate = rates[i], volatility = volatilities[i];
        float spread = volatility * sqrt(years);
        float upper = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
        prices[i] = spot * below(upper) - strike * exp(-rate * years) * below(upper - spread);
    }
}

export void NAMED(think)(uniform int count, uniform float *uniform columns[]) {
    uniform float *uniform xs = columns[0], *uniform ys = columns[1], *uniform vxs = columns[2], *uniform vys = columns[3];
    uniform float *uniform energies = columns[4];
    uniform int *uniform moods = (uniform int *uniform)columns[5];
    foreach (i = 0 ... count) {
        float x = xs[i], y = ys[i], vx = vxs[i], vy = vys[i], energy = energies[i];
        float tx = 3.0f - x, ty = -2.0f - y;
        int mood = moods[i];
        int next = mood;
        if (mood == 0) {
            float speed = sqrt(vx * vx + vy * vy);
            float keep = 1.0f - (0.5f + speed * 0.1f) * DT;
            vx *= keep;
            vy *= keep;
            energy += (4.0f - speed * 0.25f) * DT;
            if (energy > 100.0f) next = 1;
        } else if (mood == 1) {
            float distance = sqrt(tx * tx + ty * ty);
            float scale = 9.0f / (distance + 1.0f);
            vx += (tx * scale - vx) * (2.0f * DT);
            vy += (ty * scale - vy) * (2.0f * DT);
            energy -= DT;
            if (distance < 10.0f) next = 2;
        } else if (mood == 2) {
            float distance = sqrt(tx * tx + ty * ty);
            float inward = distance * 0.01f - 0.1f;
            float scale = 1.0f / (distance + 1.0f);
            vx += ((-ty * 6.0f + tx * inward) * scale - vx) * (3.0f * DT);
            vy += ((tx * 6.0f + ty * inward) * scale - vy) * (3.0f * DT);
            energy -= 3.0f * DT;
            if (energy < 1.0f) next = 3;
        } else {
            float distance = sqrt(tx * tx + ty * ty);
            float scale = (5.0f + sqrt(abs(energy))) / (distance + 1.0f);
            vx -= (tx * scale + vx) * (4.0f * DT);
            vy -= (ty * scale + vy) * (4.0f * DT);
            if (distance > 135.0f) next = 0;
        }
        xs[i] = x + vx * DT;
        ys[i] = y + vy * DT;
        vxs[i] = vx;
        vys[i] = vy;
        energies[i] = energy;
        moods[i] = next;
    }
}

export void NAMED(particles)(uniform int count, uniform float *uniform columns[]) {
    uniform float *uniform xs = columns[0], *uniform ys = columns[1], *uniform zs = columns[2];
    uniform float *uniform vxs = columns[3], *uniform vys = columns[4], *uniform vzs = columns[5], *uniform lives = columns[6];
    foreach (i = 0 ... count) {
        float vx = vxs[i], vy = vys[i] - 9.81f * DT, vz = vzs[i];
        float keep = 1.0f - sqrt(vx * vx + vy * vy + vz * vz) * (0.02f * DT);
        vx *= keep;
        vy *= keep;
        vz *= keep;
        float y = ys[i] + vy * DT;
        if (y < 0.0f) {
            y *= -0.62f;
            vy *= -0.62f;
        }
        xs[i] += vx * DT;
        ys[i] = y;
        zs[i] += vz * DT;
        vxs[i] = vx;
        vys[i] = vy;
        vzs[i] = vz;
        lives[i] -= DT;
    }
}
