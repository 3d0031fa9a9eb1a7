// Rounded rectangles with smooth edges, and text.
uniform sampler2D letters;
in vec2 within;
flat in vec4 shape, tint;
out vec4 color;

void main()
{
    float coverage;
    if (shape.w > 0.5) {
        coverage = texelFetch(letters, ivec2(within), 0).a;
    } else {
        vec2 beyond = abs(within) - shape.xy + shape.z;
        float outside = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - shape.z;
        coverage = clamp(0.5 - outside, 0.0, 1.0);
    }
    color = vec4(tint.rgb, tint.a * coverage);
}
