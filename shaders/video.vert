// Covers the viewport with one triangle.
uniform float facing; // -1 in a mirror
out vec2 position; // 0 to 1, from the picture's top left corner

void main()
{
    position = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4((position.x * 2.0 - 1.0) * facing, 1.0 - position.y * 2.0, 0.0, 1.0);
}
