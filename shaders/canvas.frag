// Rounded rectangles with smooth edges, plain or with an image, and text.
uniform sampler2D source;
in vec2 within;
flat in vec4 shape, tint;
out vec4 color;

void main()
{
    float coverage;
    vec3 paint = tint.rgb;
    if (shape.w > 1.5)
        paint *= textureLod(source, within / (2.0 * shape.xy) + 0.5, 0.0).rgb;
    if (abs(shape.w - 1.0) < 0.5) {
        coverage = texelFetch(source, ivec2(within), 0).a;
    } else {
        vec2 beyond = abs(within) - shape.xy + shape.z;
        float outside = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - shape.z;
        coverage = clamp(0.5 - outside, 0.0, 1.0);
    }
    color = vec4(paint, tint.a * coverage);
}
